// Package snapshot keeps the exact bytes of checkouts, and says what differs between two moments.
// It alone knows where those bytes are stored: today as commits among the repository's objects, under refs of ours.
package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
)

// Store takes and keeps the snapshots of a repository's checkouts. The zero value is ready to use.
type Store struct{ cameras sync.Map }

// Moment is a checkout as it was once.
type Moment struct {
	// ID names the snapshot, and Head the commit that the checkout was on.
	ID   string `json:"base"`
	Head string `json:"head,omitzero"`
	// Skipped are the paths that it leaves out, though they are not ignored.
	Skipped map[string]git.Skip `json:"skipped,omitzero"`
	// At is by the file system's clock, in Unix nanoseconds.
	At int64 `json:"since"`
}

func (s *Store) camera(c *checkout.Checkout) *git.Camera {
	camera, _ := s.cameras.LoadOrStore(c.Root, &git.Camera{})
	return camera.(*git.Camera)
}

func startPin(session string) string  { return "turns/" + session + "/base" }
func latestPin(session string) string { return "turns/" + session + "/head" }

// Start takes the snapshot that a session's turn is counted from.
func (s *Store) Start(ctx context.Context, c *checkout.Checkout, session string) (Moment, error) {
	shot, err := s.camera(c).TakeBase(ctx, c.Repo(ctx), startPin(session))
	if err != nil {
		return Moment{}, err
	}
	return momentOf(ctx, c, shot)
}

// Latest takes a later snapshot of a session's turn.
func (s *Store) Latest(ctx context.Context, c *checkout.Checkout, session string) (Moment, error) {
	shot, err := s.camera(c).Take(ctx, c.Repo(ctx), latestPin(session))
	if err != nil {
		return Moment{}, err
	}
	return momentOf(ctx, c, shot)
}

func momentOf(ctx context.Context, c *checkout.Checkout, shot git.Snapshot) (m Moment, err error) {
	m = Moment{ID: shot.Commit, Skipped: shot.Skipped}
	if m.Head, err = c.Repo(ctx).Resolve(ctx, "HEAD"); err != nil {
		return m, err
	}
	// A file system's clock is coarse, and on a network it is not ours.
	mark := filepath.Join(c.Git.GitDir, "lanehand", "clock")
	if err := os.WriteFile(mark, []byte(time.Now().String()), 0o600); err != nil {
		return m, err
	}
	m.At, err = changedAt(mark)
	return m, err
}

// Restart has a session's turn be counted from a later snapshot.
func (s *Store) Restart(ctx context.Context, c *checkout.Checkout, session string, from Moment) error {
	return c.Repo(ctx).Pin(ctx, map[string]string{startPin(session): from.ID})
}

// Release lets go of a session's snapshots.
func (s *Store) Release(ctx context.Context, c *checkout.Checkout, session string) error {
	return c.Repo(ctx).Pin(ctx, map[string]string{startPin(session): "", latestPin(session): ""})
}

// Prune lets go of the snapshots of all sessions but those that keep wants.
func (s *Store) Prune(ctx context.Context, repository git.Place, keep func(session string) bool) error {
	return git.Open(repository, nil).Unpin(ctx, "turns/", func(pin string) bool { return keep(strings.Split(pin, "/")[1]) })
}

// Drop lets go of every snapshot.
func (s *Store) Drop(ctx context.Context, c *checkout.Checkout) error {
	return errors.Join(s.camera(c).Reset(c.Repo(ctx)), c.Repo(ctx).DropSnapshots(ctx))
}

// Warm takes a checkout's first snapshot, which reads every file, unless that has been done.
func (s *Store) Warm(ctx context.Context, c *checkout.Checkout) (err error) {
	if s.camera(c).Cold() {
		_, err = s.camera(c).TakeBase(ctx, c.Repo(ctx))
	}
	return err
}
