package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
)

// Difference is how a checkout changed between two moments.
type Difference struct {
	Paths         []string
	Before, After git.Files
	// Renamed gives a new path's old one.
	Renamed map[string]string
	// Skipped changed too, but the snapshots do not hold both versions.
	Skipped map[string]git.Skip
}

// Compare reads the files that differ.
func (s *Store) Compare(ctx context.Context, c *checkout.Checkout, from, to Moment) (d Difference, err error) {
	repo := c.Repo(ctx)
	entries, err := repo.Diff(ctx, from.ID, to.ID)
	if err != nil {
		return d, err
	}
	d.Renamed, d.Skipped = entries.Renamed, map[string]git.Skip{}
	for path, why := range to.Skipped {
		if from.Skipped[path] != why {
			d.Skipped[path] = why
		}
	}
	for _, path := range entries.Paths() {
		_, renamed := entries.Renamed[path]
		if entries.Old[path].ID == "" && !renamed && predates(c, path, from) {
			d.Skipped[path] = git.Skip{Reason: "was there before the turn, though ignored or left out"}
		} else if entries.New[path].ID != "" || !isFile(c, path) {
			d.Paths = append(d.Paths, path)
		}
	}
	before, err1 := repo.ReadTree(ctx, from.ID, d.Paths)
	after, err2 := repo.ReadTree(ctx, to.ID, d.Paths)
	d.Before, d.After = c.AsSeen(before), c.AsSeen(after)
	return d, errors.Join(err1, err2)
}

// predates reports whether a file that is new to the snapshots was on disk before, so that rejecting must not delete it.
func predates(c *checkout.Checkout, path string, from Moment) bool {
	at, err := changedAt(filepath.Join(c.Root, path))
	_, skipped := from.Skipped[path]
	return skipped || err == nil && at < from.At
}

// isFile finds one that has left the snapshots, as by growing too large, but not the disk.
func isFile(c *checkout.Checkout, path string) bool {
	info, err := os.Lstat(filepath.Join(c.Root, path))
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeSymlink != 0) && git.Obstacle(c.Root, path) == ""
}

// Drift is what changed in a checkout during a turn that was to change nothing.
type Drift struct {
	Paths []string
	// Before is the snapshot from the turn's start. It is kept if anything changed.
	Before string
}

// Guard takes a snapshot for a read-only turn, and returns a function that compares the files with it.
func (s *Store) Guard(ctx context.Context, c *checkout.Checkout, session string) (func(context.Context) (Drift, error), error) {
	// Not TakeBase: that could drop files from the snapshots of a writing turn that runs beside this one.
	repo := c.Repo(ctx)
	before, err := s.camera(c).Take(ctx, repo)
	return func(ctx context.Context) (Drift, error) {
		after, err := s.camera(c).Take(ctx, repo)
		if err != nil {
			return Drift{}, err
		}
		difference, err := repo.Diff(ctx, before.Commit, after.Commit)
		if err != nil || len(difference.Paths()) == 0 {
			return Drift{}, err
		}
		return Drift{difference.Paths(), before.Commit}, repo.Pin(ctx, map[string]string{"read-only/" + session: before.Commit})
	}, err
}
