package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lanehand/server/proc/sandbox"
)

// A large folder of dependencies is shared: the sandbox shows the user's own, with a layer of the worktree's over it that
// takes every write. Outside the sandbox the folder holds a link for each package, so that we and the user find them.

const layersSuffix = ".layers"

// layers is a folder beside the worktree, out of an agent's reach.
func (t *Tree) layers() string { return t.Root + layersSuffix }

func (t *Tree) overlay(folder, theirs string) sandbox.Overlay {
	upper := filepath.Join(t.layers(), fmt.Sprintf("%.6x", sha256.Sum256([]byte(folder))))
	return sandbox.Overlay{At: filepath.Join(t.Root, folder), Lower: theirs, Upper: upper, Scratch: filepath.Join(t.layers(), "work")}
}

// Overlays returns the shared folders, and a text that differs once any of them has been begun afresh.
func (t *Tree) Overlays() (overlays []sandbox.Overlay, version string) {
	label := t.Label()
	for _, folder := range slices.Sorted(maps.Keys(label.Shared)) {
		overlays = append(overlays, t.overlay(folder, label.Shared[folder]))
		version += folder + " " + label.Provided[folder] + " "
	}
	return overlays, version
}

func (t *Tree) share(root *os.Root, label *Label, folder, theirs string) error {
	upper := t.overlay(folder, theirs).Upper
	if err := errors.Join(RemoveAll(upper), os.MkdirAll(upper, 0o755)); err != nil {
		return err
	}
	layer, err := os.OpenRoot(upper)
	if err != nil {
		return err
	}
	defer layer.Close()
	if label.Shared == nil {
		label.Shared = map[string]string{}
	}
	label.Shared[folder] = theirs
	err = markOurs(layer, ".")
	for _, name := range packagesIn(theirs) {
		target, notLink := os.Readlink(filepath.Join(theirs, name))
		ours := mirror{t.Root, label.Origin}.target(filepath.Join(folder, name), target)
		if notLink != nil {
			ours = filepath.Join(theirs, name)
		} else if ours != target {
			err = errors.Join(err, layer.MkdirAll(filepath.Dir(name), 0o755), link(layer, name, ours))
		}
		err = errors.Join(err, root.MkdirAll(filepath.Join(folder, filepath.Dir(name)), 0o755), link(root, filepath.Join(folder, name), ours))
	}
	return err
}

// packagesIn lists what a folder of dependencies has, with the entries of scopes and of .bin in place of those folders.
func packagesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && (name == ".bin" || strings.HasPrefix(name, "@")) {
			for _, inner := range packagesIn(filepath.Join(folder, name)) {
				names = append(names, filepath.Join(name, inner))
			}
		} else if name != ".gitignore" && name != ".cache" {
			names = append(names, name)
		}
	}
	return names
}

// ShowInstalled has the links follow what has been installed and removed in the sandbox.
func (t *Tree) ShowInstalled() {
	overlays, _ := t.Overlays()
	if len(overlays) == 0 {
		return
	}
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return
	}
	defer root.Close()
	for _, overlay := range overlays {
		for _, name := range packagesIn(overlay.Upper) {
			shown, _ := filepath.Rel(t.Root, filepath.Join(overlay.At, name))
			if target, whole := installedAt(overlay, name); whole && target == "" {
				_ = root.RemoveAll(shown)
			} else if whole {
				_, _ = root.MkdirAll(filepath.Dir(shown), 0o755), link(root, shown, target)
			}
		}
	}
}

// installedAt returns where a package that the upper layer names is, or "" if it has been removed. It is false for one
// of which that layer has only some files.
func installedAt(overlay sandbox.Overlay, name string) (target string, whole bool) {
	own := filepath.Join(overlay.Upper, name)
	if target, err := os.Readlink(own); err == nil {
		return target, true
	}
	info, err := os.Lstat(own)
	if err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return "", true
	}
	_, partial := os.Stat(filepath.Join(own, "package.json"))
	_, added := os.Stat(filepath.Join(overlay.Lower, name))
	return own, !info.IsDir() || partial == nil || added != nil
}

// Unshare gives the worktree copies of its shared folders, for commands that run outside the sandbox.
func (t *Tree) Unshare() error {
	label := t.Label()
	if len(label.Shared) == 0 {
		return nil
	}
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for folder := range label.Shared {
		if err := t.install(root, &label, folder, func(sandbox.Overlay) bool { return false }); err != nil {
			return err
		}
	}
	return t.relabel(label)
}

// sweepLayers removes the scratch folders of sandboxes that are long gone.
func (t *Tree) sweepLayers() {
	scratch := t.overlay("", "").Scratch
	entries, _ := os.ReadDir(scratch)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 48*time.Hour {
			_ = RemoveAll(filepath.Join(scratch, entry.Name()))
		}
	}
}
