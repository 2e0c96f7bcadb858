package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Unpin lets go of the pins in a folder, but for those that keep, if given, wants.
func (r Repo) Unpin(ctx context.Context, folder string, keep func(pin string) bool) error {
	pins, err := r.Pins(ctx, folder)
	gone := map[string]string{}
	for _, pin := range pins {
		if keep == nil || !keep(pin) {
			gone[pin] = ""
		}
	}
	return errors.Join(err, r.Pin(ctx, gone))
}

// HasOldSnapshots reports whether there is anything for DropOldSnapshots to do.
func (p Place) HasOldSnapshots() bool {
	return slices.ContainsFunc(p.gitDirs(), func(gitDir string) bool { return exists(filepath.Join(gitDir, "lanehand", "shadow")) })
}

// DropOldSnapshots removes what schema version 1 kept of snapshots in the repository: refs, and an index for each checkout.
func (r Repo) DropOldSnapshots(ctx context.Context) (err error) {
	for _, folder := range []string{"turns/", "checkouts/", "read-only/"} {
		err = errors.Join(err, r.Unpin(ctx, folder, nil))
	}
	for _, gitDir := range r.gitDirs() {
		if err == nil {
			err = os.RemoveAll(filepath.Join(gitDir, "lanehand", "shadow"))
		}
	}
	return err
}
