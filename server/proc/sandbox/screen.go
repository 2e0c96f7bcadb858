package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// screen stands in for a folder, and has the entries that the folder had when a command started.
//
// A mask is a mount on the file itself, and the system drops it when someone outside saves that file by renaming. The
// entries of a screen are its own, so neither that save nor its temporary file shows in the sandbox.
type screen struct {
	Folder string
	// Blank names the files that appear empty.
	Blank []string
	// Open names the entries below which something is written. The others are read-only from the start, which saves each
	// command the time to make them so.
	Open []string
}

// screens are in order, so that a folder comes before those within it.
func (l Layout) screens() (screens []screen) {
	open := resolved(l.Writable)
	written := slices.Concat(open, resolved(l.stores()))
	secrets := resolved(slices.Concat(l.Hidden, l.masked()))
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(resolved(l.Screened)))) {
		if withinAny(open, folder) || slices.Contains(sharedFolders, folder) {
			continue
		}
		s := screen{Folder: folder}
		for _, secret := range secrets {
			if filepath.Dir(secret) == folder && !isFolder(secret) {
				s.Blank = append(s.Blank, filepath.Base(secret))
			}
		}
		for _, path := range written {
			if below, inside := strings.CutPrefix(path, folder+"/"); inside {
				entry, _, _ := strings.Cut(below, "/")
				s.Open = append(s.Open, entry)
			}
		}
		s.Open = slices.Compact(slices.Sorted(slices.Values(s.Open)))
		screens = append(screens, s)
	}
	return screens
}

// stores are the folders that take the writes to other places.
func (l Layout) stores() []string {
	folders := append(slices.Collect(maps.Values(l.elsewhere)), l.Temp)
	for _, overlay := range l.Overlays {
		folders = append(folders, filepath.Dir(overlay.Upper), filepath.Dir(overlay.Scratch))
	}
	return folders
}

func (l Layout) masked() []string { return slices.Concat(slices.Collect(maps.Values(l.Masked))...) }

// screened returns the path of a mount namespace that is the holder's, but for some screens.
func (h *holder) screened(screens []screen) (string, error) {
	if len(screens) == 0 {
		return h.namespace("mnt"), nil
	}
	answer, err := h.ask(request{Do: doScreen, Screens: screens})
	return h.descriptor(answer.Text), err
}
