// Package change keeps reviews: the verdicts, comments and rounds on the lines that a source has changed.
//
// A source is a session's turns (turn.go), whatever is uncommitted (uncommitted.go), or a task's offer (offer.go).
// A review has one review.File for each path, and catches up with its source and with the disk whenever it is used
// (refresh.go). Whatever it writes to files is a step of the journal (save.go).
package change

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/tools/testrun"
	"lanehand/server/internal/work/evidence"
	"lanehand/server/lock"
)

// Config is what reviews work with.
type Config struct {
	Store     *store.Store
	Board     *board.Keeper
	Journal   *journal.Journal
	Checkouts *checkout.Set
	Snapshots *snapshot.Store
	Spaces    *workspace.Host
	Sessions  *session.Manager
	Evidence  *evidence.Keeper
	Events    ext.Publisher
	Log       *zap.Logger
}

// Assemble opens all that lies beneath reviews but the sessions, and has the journal mend what a crash left.
func Assemble(ctx context.Context, db *store.Store, spaces *workspace.Host, events ext.Publisher, log *zap.Logger) (c Config, err error) {
	c = Config{Store: db, Spaces: spaces, Events: events, Log: log}
	c.Checkouts, c.Snapshots = &checkout.Set{Main: spaces.Place}, &snapshot.Store{DB: db, Repository: spaces.Place}
	spaces.Snapshots = c.Snapshots
	c.Evidence = &evidence.Keeper{Store: db, Tests: testrun.New(spaces.Place, events)}
	if c.Board, err = board.Open(db, events); err != nil {
		return c, err
	}
	c.Journal = &journal.Journal{Store: db, Board: c.Board, Checkouts: c.Checkouts}
	c.recovered(c.Journal.Recover(ctx))
	return c, nil
}

// recovered lets the daemon start despite what cannot be mended now, as in a worktree that is gone.
func (c Config) recovered(err error) {
	if err != nil {
		c.Log.Error("cannot recover everything", zap.Error(err))
	}
}

// Manager holds the reviews of one repository, in all of its checkouts.
//
// A review is changed under the lock of its checkout. mu guards only the maps below: it is never held across I/O, or
// while another lock is taken. Background goroutines warm a checkout up or look at it again; Close ends them.
type Manager struct {
	Config
	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup
	// writers has a lock for each checkout, held while a turn may write there.
	writers lock.Set
	// pruning reads every step, so not each finished review pays for it.
	pruning rate.Sometimes

	mu      sync.Mutex
	changes map[string]*change
	// turns are under way, missed have ended, and resting have been taken in while their agent lives on. All are by session.
	turns, missed, resting map[string]*Turn
	// occupied holds the sessions whose turn goes on, though its agent may have ended a round.
	occupied map[string]bool
	// claimed holds the reviews that are being committed.
	claimed map[string]bool
	// editing holds the files that are being saved from within a review.
	editing map[ext.ReviewFileRef]*ext.ReviewEdit
	// sights are by checkout, and asked holds the folders whose status has been wanted.
	sights  map[string]*sight
	asked   map[string]bool
	written writeLog
	// retests are by review.
	retests map[string]*retest
}

// Open loads the reviews.
func Open(config Config) (*Manager, error) {
	m := &Manager{
		Config: config, changes: map[string]*change{}, turns: map[string]*Turn{}, missed: map[string]*Turn{},
		occupied: map[string]bool{}, claimed: map[string]bool{}, editing: map[ext.ReviewFileRef]*ext.ReviewEdit{},
		retests: map[string]*retest{}, resting: map[string]*Turn{},
		sights: map[string]*sight{}, asked: map[string]bool{}, pruning: rate.Sometimes{Interval: time.Hour},
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	m.Evidence.Traced = m.publishTested
	records, err := reviews.Records.All(m.Store)
	for _, record := range records {
		m.changes[record.ID] = &change{Record: record}
	}
	return m, err
}

// Recover ends the turns that a crash cut short, and lets go of what is no longer needed.
func (m *Manager) Recover(ctx context.Context) {
	m.recovered(errors.Join(m.recoverTurns(ctx), m.dropOldSnapshots(ctx)))
	// The command that started the daemon should not have to wait for this.
	m.background(ctx, "prune", func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(firstPrune):
			return m.Prune(ctx)
		}
	})
}

const firstPrune = 10 * time.Second

// Close ends the background work.
func (m *Manager) Close() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.work.Wait()
	m.Snapshots.Close()
}

// guarded reads from the manager's maps.
func guarded[T any](m *Manager, read func() T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return read()
}

// guard changes them.
func (m *Manager) guard(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Manager) known(id string) *change {
	return guarded(m, func() *change { return m.changes[id] })
}

// all lists the reviews by id. Their files may not have been read.
func (m *Manager) all() []*change {
	all := guarded(m, func() []*change { return slices.Collect(maps.Values(m.changes)) })
	slices.SortFunc(all, func(a, b *change) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// background runs work for the caller in ctx, beyond the end of its request.
func (m *Manager) background(ctx context.Context, what string, work func(context.Context) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return
	}
	ctx = ext.WithCaller(m.ctx, ext.CallerOf(ctx))
	m.work.Go(func() {
		if err := work(ctx); err != nil && ctx.Err() == nil {
			m.Log.Warn("cannot "+what, zap.Error(err))
		}
	})
}
