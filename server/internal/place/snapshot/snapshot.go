// Package snapshot keeps the exact bytes of checkouts, and says what differs between two moments.
//
// A snapshot has every file but those that git ignores and a tool can make again, those of nested repositories too.
// It reads the disk itself and is kept in our own store, so no setting of git's changes it and no command of git's sees it.
package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Store takes and keeps the snapshots of a repository's checkouts.
type Store struct {
	DB         *store.Store
	Repository git.Place
	cameras    sync.Map
	loans      git.Loans
	// pruning is shared by the snapshots that are being taken, whose blobs nothing names yet. It comes before a camera's lock.
	pruning sync.RWMutex
	// mu guards held, which has the key of each snapshot that someone needs.
	mu   sync.Mutex
	held map[hold]string
}

// hold is a session's need for the snapshot that its turn is counted from, or for its latest.
type hold struct {
	session string
	latest  bool
}

// Moment is a checkout as it was once.
type Moment struct {
	// ID names the snapshot, and Head the commit that the checkout was on.
	ID   string `json:"base"`
	Head string `json:"head,omitzero"`
	// At is by the file system's clock, in Unix nanoseconds.
	At int64 `json:"since"`
	// Fresh is how many files had changed since the snapshot before it.
	Fresh int `json:"-"`
}

// Start takes the snapshot that a session's turn is counted from.
func (s *Store) Start(ctx context.Context, c *checkout.Checkout, session string) (Moment, error) {
	return s.take(ctx, c, false, hold{session: session})
}

// Latest takes a later snapshot of a session's turn.
func (s *Store) Latest(ctx context.Context, c *checkout.Checkout, session string) (Moment, error) {
	return s.take(ctx, c, true, hold{session: session, latest: true})
}

// Warm takes a checkout's first snapshot, which is the slowest, unless that has been done.
func (s *Store) Warm(ctx context.Context, c *checkout.Checkout) (err error) {
	if s.camera(c.Root).last.Load().Key == "" {
		_, err = s.take(ctx, c, false, hold{})
	}
	return err
}

// Restart has a session's turn be counted from a snapshot that is stored already.
func (s *Store) Restart(session string, from Moment) { s.hold(hold{session: session}, from) }

func (s *Store) hold(holder hold, m Moment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[hold]string{}
	}
	if holder.session != "" && !m.IsReleased() {
		s.held[holder] = m.ID
	}
}

// Release lets go of a session's snapshots.
func (s *Store) Release(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.held, func(holder hold, _ string) bool { return holder.session == session })
}

// Prune calls prune with the blobs that snapshots need, while no more can be made. If one is being taken, it does nothing.
func (s *Store) Prune(prune func(used map[string]bool, forget func(*store.Tx) error) error) error {
	if !s.pruning.TryLock() {
		return nil
	}
	defer s.pruning.Unlock()
	s.mu.Lock()
	held := maps.Clone(s.held)
	s.mu.Unlock()
	if len(held) == 0 {
		s.loans.Return(s.Repository)
	}
	all, err := pictures.All(s.DB)
	used := map[string]bool{}
	var gone []string
	// These come first, as their folders may be in memory, and most are also those of the held snapshots.
	for _, last := range all {
		_, missing := os.Stat(last.Checkout)
		marked := map[string]bool{}
		if errors.Is(missing, fs.ErrNotExist) || s.camera(last.Checkout).top.mark(s.DB, marked) != nil {
			gone = append(gone, last.Checkout)
		} else {
			maps.Copy(used, marked)
		}
	}
	for _, key := range held {
		err = errors.Join(err, entry{record: record{Kind: folder, Key: key}}.mark(s.DB, used))
	}
	if err != nil {
		return err
	}
	return prune(used, func(tx *store.Tx) error { return s.forget(tx, gone) })
}

func (s *Store) forget(tx *store.Tx, checkouts []string) (err error) {
	for _, root := range checkouts {
		s.cameras.Delete(root)
		err = errors.Join(err, pictures.Delete(tx, root))
	}
	return err
}

// Close lets go of git's packs, unless a turn goes on that may need them.
func (s *Store) Close() {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == 0 {
		s.loans.Return(s.Repository)
	}
}

// Drop lets go of every snapshot. No turn may be under way.
func (s *Store) Drop(ctx context.Context) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	all, err := pictures.All(s.DB)
	var checkouts []string
	for _, last := range all {
		checkouts = append(checkouts, last.Checkout)
	}
	forget := func(tx *store.Tx) error { return s.forget(tx, checkouts) }
	return errors.Join(err, s.DB.Update(ctx, "snapshot/drop", forget), s.loans.Drop(s.Repository))
}
