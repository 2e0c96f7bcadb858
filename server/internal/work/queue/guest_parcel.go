package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
)

func (h *Host) parcelDir() string { return filepath.Join(h.m.Spaces.Place.StateDir(), "parcels") }

func (h *Host) parcelFile(p parcel) string {
	return filepath.Join(h.parcelDir(), filepath.Base(p.Errand+"."+p.Name))
}

// dropParcels removes those of some errands, which a dropped link has cut short.
func (h *Host) dropParcels(meant func(errand string) bool) {
	files, _ := os.ReadDir(h.parcelDir())
	for _, file := range files {
		if errand, _, _ := strings.Cut(file.Name(), "."); meant(errand) {
			_ = os.Remove(filepath.Join(h.parcelDir(), file.Name()))
		}
	}
}

// newParcel replaces any earlier one of the same errand.
func (h *Host) newParcel(p parcel) (*os.File, error) {
	h.dropParcels(func(errand string) bool { return errand == p.Errand })
	if err := os.MkdirAll(h.parcelDir(), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(h.parcelFile(p), os.O_WRONLY|os.O_CREATE, 0o600)
}

func (h *Host) takePiece(_ context.Context, p piece) (none ext.None, err error) {
	var file *os.File
	if p.Offset == 0 {
		file, err = h.newParcel(p.Of)
	} else {
		file, err = os.OpenFile(h.parcelFile(p.Of), os.O_WRONLY, 0)
	}
	if err != nil {
		return none, err
	}
	_, err = file.WriteAt(p.Data, p.Offset)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return none, err
}

// unwrap reads a parcel, if one is named, and removes it.
func (h *Host) unwrap(p parcel, read func(io.Reader) error) error {
	if p == (parcel{}) {
		return nil
	}
	file, err := os.Open(h.parcelFile(p))
	if err != nil {
		return fmt.Errorf("what was sent is gone: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return read(file)
}

// wrapSkipped returns no parcel if the errand's work leaves nothing out.
func (h *Host) wrapSkipped(_ context.Context, errand string) (wrapped parcel, err error) {
	t, err := h.taskOf(errand)
	if err != nil {
		return wrapped, err
	}
	tree := h.m.Spaces.Worktrees.Tree(t.Queue, nil)
	if label := tree.Label(); label.Task != t.ID || len(label.Skipped) == 0 {
		return wrapped, nil
	}
	wrapped = parcel{Errand: errand, Name: rand.Text()}
	file, err := h.newParcel(wrapped)
	if err != nil {
		return wrapped, err
	}
	err = tree.WriteSkipped(file)
	return wrapped, errors.Join(err, file.Close())
}

// givePiece returns nothing at the parcel's end.
func (h *Host) givePiece(_ context.Context, p piece) ([]byte, error) {
	file, err := os.Open(h.parcelFile(p.Of))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, p.Offset, pieceSize))
}
