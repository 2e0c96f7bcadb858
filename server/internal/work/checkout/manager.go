// Package checkout watches what agents do to a checkout's files, and carries out reviews, commits, landings and undo.
//
// A turn lies between two snapshots (turn.go). What differs goes into its session's change, one review.File a path
// (change.go), which follows the disk from then on (refresh.go). Every write to files, index or branch is a step
// (step.go), recorded before it starts, so that it can be completed after a crash, and undone.
package checkout

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Config is what checkouts work with.
type Config struct {
	Store    *store.Store
	Place    git.Place
	Events   ext.Publisher
	Log      *zap.Logger
	Sessions Sessions
	// CommitMode returns the setting in force in a folder.
	CommitMode func(ctx context.Context, dir string) (string, error)
	// Gate, if set, sees every commit before it lands, and may refuse it with a *GateError. No lock is held during the call.
	Gate func(ctx context.Context, commit Gate) error
	// Changed says that some Status has changed. No lock is held during the call.
	Changed func()
}

// Sessions is what reviews need from conversations.
type Sessions interface {
	// Send stores a prompt, and returns. The manager's lock is held, so it must not call the manager, except for Status.
	Send(ctx context.Context, feedback Feedback) (ext.Accepted, error)
	// Ask runs a read-only turn, and returns the reply.
	Ask(ctx context.Context, session, prompt string) (string, error)
	// Dir is a session's folder. An unknown session is ext.NotFound.
	Dir(session string) (string, error)
}

// Feedback is a review's comments, as a prompt.
type Feedback struct {
	Review string
	// Session is "" for a new one in Dir.
	Session, Dir string
	// Summary is what the conversation shows in place of Prompt.
	Prompt, Summary string
}

// Manager holds the reviews of one repository, in all of its checkouts.
//
// mu guards changes and turns, and is held across each step. Snapshots, hooks and agents run without it. Background
// goroutines warm a checkout up or look at it again; Close cancels them and waits.
type Manager struct {
	Config
	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex
	changes map[string]*change
	// turns are under way, and missed have ended. Both are by session.
	turns, missed map[string]*Turn
	// occupied holds the sessions whose turn goes on, though its agent may have ended a round.
	occupied map[string]bool
	// editing holds the files that are being saved from within a review.
	editing map[ext.ReviewFileRef]bool
	// hooked remembers what hooks made of a tree, until the user has agreed to it.
	hooked  map[string]string
	written writeLog
	// pruning reads every step, so not each finished review pays for it.
	pruning rate.Sometimes

	board board
}

// New returns a manager. Call Recover before anything else.
func New(config Config) *Manager {
	m := &Manager{
		Config: config, changes: map[string]*change{}, turns: map[string]*Turn{}, missed: map[string]*Turn{},
		occupied: map[string]bool{}, editing: map[ext.ReviewFileRef]bool{}, hooked: map[string]string{},
		pruning: rate.Sometimes{Interval: time.Hour},
		board:   board{sites: map[string]*site{}, files: map[string]int{}, asked: map[string]bool{}},
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	return m
}

// Recover loads the reviews, completes or drops the step that a crash interrupted, and ends the turns that it cut short.
func (m *Manager) Recover(ctx context.Context) error {
	defer m.announce()
	records, err := changeRecords.All(m.Store)
	if err != nil {
		return err
	}
	for _, record := range records {
		m.adopt(&change{changeRecord: record})
	}
	// What cannot be mended now, as in a worktree that is gone, must not keep the daemon from starting.
	if err := errors.Join(git.Open(m.Place, nil).Sweep(), m.recoverSteps(ctx), m.recoverTurns(ctx), m.pruneStore(ctx), m.prunePins(ctx)); err != nil {
		m.Log.Error("cannot recover everything", zap.Error(err))
	}
	return nil
}

// Close ends the background work.
func (m *Manager) Close() {
	m.board.Lock()
	m.stop()
	m.board.Unlock()
	m.work.Wait()
}

// lock takes mu. The function that it returns releases it, and then tells of any change of status.
func (m *Manager) lock() (unlock func()) {
	m.mu.Lock()
	return func() {
		m.mu.Unlock()
		m.announce()
	}
}

// background runs work for the caller in ctx, beyond the end of its request.
func (m *Manager) background(ctx context.Context, what string, work func(context.Context) error) {
	m.board.Lock()
	defer m.board.Unlock()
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
