package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// laid is the outcome of laying a layer.
type laid struct {
	failed error
	// beneath is the real folder as it was then, and seen is when the layer last forgot what it knew of that.
	beneath os.FileInfo
	seen    time.Time
}

// seenLasts bounds how long a new command may miss a change that the user has made beneath a layer.
const seenLasts = 2 * time.Second

// lay mounts a layer, unless that has been tried, and neither its store nor its folder has been removed since.
func (h *holding) lay(layer Layer) error {
	beneath, err := os.Stat(layer.At)
	if err != nil {
		return err
	}
	known := h.layers[layer.Store]
	if known == nil || !isFolder(layer.merged()) || !os.SameFile(beneath, known.beneath) {
		// Removing a store also unmounts its layer.
		maps.DeleteFunc(h.layers, func(store string, _ *laid) bool { return !isFolder(store) })
		_ = unix.Unmount(layer.merged(), unix.MNT_DETACH) // as a rule there is none
		known = &laid{failed: mountLayer(layer), beneath: beneath, seen: time.Now()}
		h.layers[layer.Store] = known
	}
	if known.failed == nil && time.Since(known.seen) > seenLasts {
		return h.refresh(layer)
	}
	return known.failed
}

func mountLayer(layer Layer) error {
	work, omitted := filepath.Join(layer.Store, "work"), filepath.Join(layer.Store, "omitted")
	err := os.RemoveAll(work)
	for _, folder := range []string{work, omitted, layer.Written(), layer.merged()} {
		err = errors.Join(err, os.MkdirAll(folder, 0o700))
	}
	// A file in a higher layer hides whatever has its name in a lower one.
	for _, name := range layer.Omit {
		err = errors.Join(err, os.WriteFile(filepath.Join(omitted, name), nil, 0o600))
	}
	if err != nil {
		return err
	}
	// Without "volatile", unmounting would wait until the whole disk has been written out.
	options := fmt.Sprintf("userxattr,volatile,lowerdir=%s:%s,upperdir=%s,workdir=%s",
		escapeOption(omitted), escapeOption(layer.At), escapeOption(layer.Written()), escapeOption(work))
	if err := unix.Mount("layer", layer.merged(), "overlay", 0, options); err != nil {
		return fmt.Errorf("cannot mount an overlay: %w", err)
	}
	// The system leaves these with no permissions, and nobody could then remove our folder.
	return filepath.WalkDir(work, func(path string, _ os.DirEntry, _ error) error { return os.Chmod(path, 0o700) })
}

var escapeOption = strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace

// refresh mounts a layer again, which has the system forget what it knows of the files.
func (h *holding) refresh(layer Layer) error {
	known := h.layers[layer.Store]
	if known == nil || known.failed != nil || !isFolder(layer.merged()) {
		return nil //nolint:nilerr // a fallback shows the files as they are
	}
	known.seen = time.Now()
	return unix.Mount("", layer.merged(), "", unix.MS_REMOUNT, "")
}
