package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MaxFileSize is the size of the largest file that a snapshot holds.
const MaxFileSize = 32 << 20

// Snapshot is a commit of a checkout's exact bytes. Ignored files are not in it, unless git tracks them.
type Snapshot struct {
	Commit string
	// Skipped holds the paths that are left out for another reason.
	Skipped map[string]Skip
}

// Skip says why a path is in no snapshot.
type Skip struct {
	Reason string `json:"reason"`
	// Stamp differs when the file has changed.
	Stamp string `json:"stamp,omitzero"`
}

// Camera takes the snapshots of one checkout. It keeps an index of its own, so each costs one look at every file's
// times and the hashing of those that changed.
type Camera struct {
	mu sync.Mutex
	memo
	// excludes is the stamp of the user's own ignore file at the first snapshot. A later edit is for the next daemon to see.
	excludes string
}

// Take makes a snapshot and pins it under the given names.
func (c *Camera) Take(ctx context.Context, r Repo, pins ...string) (Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.remember(r)
	return c.retrying(ctx, r, pins)
}

// TakeBase is Take for the start of a change. It first lets go of files that have become ignored, which Take does not:
// an agent must not be able to hide an edit by ignoring the file.
func (c *Camera) TakeBase(ctx context.Context, r Repo, pins ...string) (Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.remember(r)
	shot, err := c.retrying(ctx, r, pins)
	if err != nil || c.Tidy {
		return shot, err
	}
	shadow := r.shadow()
	ignored, err := shadow.list(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return c.Forced[name] })
	if c.Tidy = err == nil; len(ignored) == 0 {
		return shot, err
	}
	shot.Commit, err = c.store(ctx, r, nil, ignored, pins)
	return shot, err
}

func (c *Camera) retrying(ctx context.Context, r Repo, pins []string) (Snapshot, error) {
	c.recall(ctx, r)
	shot, err := c.take(ctx, r, pins)
	if err != nil && ctx.Err() == nil {
		// A file may have changed under git's hands, or our index may be damaged. It is only a cache.
		if err = c.reset(r); err == nil {
			shot, err = c.take(ctx, r, pins)
		}
	}
	if err != nil {
		c.Last, c.ForcedStamp = "", ""
		if ctx.Err() == nil {
			_ = c.reset(r) // on a full disk it may be half made
		}
		return shot, fmt.Errorf("cannot take a snapshot of %s: %w", r.Root, err)
	}
	return shot, nil
}

func (c *Camera) take(ctx context.Context, r Repo, pins []string) (shot Snapshot, err error) {
	excludesChanged, err := r.prepareShadow(ctx)
	if err != nil {
		return shot, err
	}
	c.Tidy = c.Tidy && !excludesChanged
	var changed, untracked []string
	var scan errgroup.Group
	scan.Go(func() (err error) {
		changed, err = r.shadow().list(ctx, "diff-files", "-z", "--name-only")
		return err
	})
	scan.Go(func() (err error) {
		untracked, err = r.shadow().list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		return err
	})
	scan.Go(func() error { return c.findForced(ctx, r) })
	if err := scan.Wait(); err != nil {
		return shot, err
	}
	for name, held := range c.Forced {
		if !held {
			untracked = append(untracked, name)
		}
	}
	shot.Skipped = map[string]Skip{}
	var add, remove []string
	for i, name := range slices.Concat(changed, untracked) {
		fit, skip := Inspect(r.Root, name)
		if skip.Reason != "" {
			shot.Skipped[strings.TrimSuffix(name, "/")] = skip
		}
		if _, ok := c.Forced[name]; ok {
			c.Forced[name] = fit
		}
		c.Tidy = c.Tidy && path.Base(name) != ".gitignore"
		if fit {
			add = append(add, name)
		} else if i < len(changed) {
			remove = append(remove, name)
		}
	}
	shot.Commit, err = c.store(ctx, r, add, remove, pins)
	return shot, err
}

// findForced asks the user's index, when that has changed, which ignored files it tracks.
func (c *Camera) findForced(ctx context.Context, r Repo) error {
	info, _ := os.Stat(filepath.Join(r.GitDir, "index"))
	if info == nil || stamp(info) == c.ForcedStamp && c.Tidy {
		return nil
	}
	names, err := r.list(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	forced := map[string]bool{}
	for _, name := range names {
		forced[name] = c.Last != "" && c.Forced[name]
	}
	c.Forced, c.ForcedStamp = forced, stamp(info)
	return err
}

func (c *Camera) store(ctx context.Context, r Repo, add, remove, pins []string) (string, error) {
	last := c.Last
	c.Last = ""
	_ = os.Remove(r.memoFile()) // a crash from here on must not leave it beside a newer index
	if err := r.shadow().updateIndex(ctx, add, remove); err != nil {
		return "", err
	}
	pinned := map[string]string{}
	if last == "" || len(add)+len(remove) > 0 {
		tree, err := r.shadow().line(ctx, "", "write-tree")
		if err != nil {
			return "", err
		}
		if last, err = r.Note(ctx, tree, "", "Lanehand snapshot"); err != nil {
			return "", err
		}
		// Our index names these objects, so they must outlast every review.
		pins = append(pins, "checkouts/"+shortHash(r.Root))
	}
	for _, name := range pins {
		pinned[name] = last
	}
	if err := r.Pin(ctx, pinned); err != nil {
		return "", err
	}
	c.Last = last
	return last, nil
}

// Cold reports whether the camera is idle and has taken no snapshot yet.
func (c *Camera) Cold() bool {
	if !c.mu.TryLock() {
		return false
	}
	defer c.mu.Unlock()
	return c.Last == ""
}
