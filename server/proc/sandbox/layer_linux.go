package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// lay mounts a layer, unless that has been tried and its store has not been removed since.
func (h *holding) lay(layer Layer) error {
	failed, tried := h.layers[layer.Store]
	if !tried || !isFolder(layer.merged()) {
		// Removing a store also unmounts its layer.
		maps.DeleteFunc(h.layers, func(store string, _ error) bool { return !isFolder(store) })
		failed = mountLayer(layer)
		h.layers[layer.Store] = failed
	}
	return failed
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
	if failed, tried := h.layers[layer.Store]; !tried || failed != nil {
		return nil //nolint:nilerr // a fallback shows the files as they are
	}
	return unix.Mount("", layer.merged(), "", unix.MS_REMOUNT, "")
}
