// Package queue runs the task board: it starts tasks as their queues allow, sees each through its agent and its tests
// to review, and lands it.
package queue

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/checkout"
	"lanehand/server/internal/work/gate"
)

// Config is what the board works with.
type Config struct {
	Store     *store.Store
	Place     git.Place
	Events    ext.Publisher
	Log       *zap.Logger
	Sessions  *session.Manager
	Checkouts *checkout.Manager
	Questions *question.Board
	Worktrees *worktree.Pool
	Gate      *gate.Keeper
}

// Manager holds the task board of one repository.
//
// Every change is an Edit, made under mu and stored before it is seen. A running task has one goroutine (runner.go),
// which an Edit starts and which ends with the Edit that gives the task another state. Stop cancels them, and Close
// waits. mu is never held while sessions or checkouts are called, since both call back.
type Manager struct {
	Config
	ctx  context.Context
	stop context.CancelCauseFunc
	work sync.WaitGroup

	mu     sync.Mutex
	board  *task.Board
	limits task.Limits
	// changed is closed, and replaced, by each Edit.
	changed chan struct{}
	runners map[string]*runner
	// callers has the environment that each open task was queued with. It is never stored.
	callers map[string][]string
	// waits is the Manager's word on ready tasks, as of the board explained. It is nil while the Manager is off.
	waits     map[string]Wait
	explained *task.Board
	// looked is closed, and replaced, by each Edit and each word from the Manager.
	looked chan struct{}
	// user last changed the board.
	user ext.Caller
	// busy serialises what moves a task's change: preparing, restacking and landing. An earlier task's is taken
	// later, and last of all a branch's, under which tasks land one at a time.
	busy   map[string]*sync.Mutex
	resume *time.Timer
	// pruning lets go of old tasks' commits: at start, and then now and again as tasks close.
	pruning rate.Sometimes
}

var (
	taskRecords  = store.Table[*task.Task]("task")
	goalRecords  = store.Table[*task.Goal]("goal")
	queueRecords = store.Table[*task.Queue]("queue")

	errShutdown  = errors.New("the daemon is stopping")
	errCancelled = errors.New("it was cancelled")
)

// Open loads the board. Nothing runs before Start.
func Open(config Config) (*Manager, error) {
	m := &Manager{
		Config: config, board: &task.Board{}, limits: task.Limits{Running: 1, InReview: 1}, changed: make(chan struct{}), looked: make(chan struct{}),
		runners: map[string]*runner{}, callers: map[string][]string{}, busy: map[string]*sync.Mutex{},
		pruning: rate.Sometimes{Interval: time.Hour},
	}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	var failures [4]error
	m.board.Tasks, failures[0] = taskRecords.All(m.Store)
	m.board.Goals, failures[1] = goalRecords.All(m.Store)
	m.board.Queues, failures[2] = queueRecords.All(m.Store)
	m.board.Skipped, failures[3] = store.LastID(m.Store, "T")
	return m, errors.Join(failures[:]...)
}

// Stop starts no more work, and lets go of what runs; the next daemon picks that up.
func (m *Manager) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop(errShutdown)
}

// Close waits for the runners, which end once Stop has been called and their sessions are closed.
func (m *Manager) Close() { m.work.Wait() }

// Busy reports whether a task runs, or a queue is due to resume.
func (m *Manager) Busy() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.runners) > 0 || m.resume != nil
}

// Board returns the board as it is now, and a channel that closes when it changes.
func (m *Manager) Board() (*task.Board, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.board, m.changed
}

// User is the client that last changed the board, or else the daemon itself in the folder of the latest task.
func (m *Manager) User() ext.Caller {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.user.Dir != "" {
		return m.user
	}
	caller := ext.Caller{Role: ext.RoleDaemon, Dir: m.Place.Root, Env: os.Environ()}
	for _, t := range m.board.Tasks {
		caller.Dir = cmp.Or(t.Origin.Dir(), caller.Dir)
	}
	return caller
}

// Follow runs work after changes to the board, one call at a time and after a pause that lets a burst end, until Stop.
func (m *Manager) Follow(pause time.Duration, work func(ctx context.Context, board *task.Board)) {
	_, changed := m.Board()
	m.work.Go(func() {
		for {
			select {
			case <-changed:
			case <-m.ctx.Done():
				return
			}
			select {
			case <-time.After(pause):
			case <-m.ctx.Done():
			}
			var board *task.Board
			board, changed = m.Board()
			work(ext.WithCaller(context.Background(), m.User()), board)
		}
	})
}

func (m *Manager) task(id string) *task.Task {
	board, _ := m.Board()
	return board.Task(id)
}

// settingsOf reads the settings that a task was queued under.
func (m *Manager) settingsOf(ctx context.Context, origin task.Origin) (settings.Loaded, error) {
	return settings.Load(settings.Scope{Dir: origin.Dir(), Root: origin.Root, Repository: m.Place.CommonDir, Env: ext.CallerOf(ctx).Env})
}

// onBehalfOf returns a context for the daemon's own work on a task. The caller holds mu.
func (m *Manager) onBehalfOf(t *task.Task) context.Context {
	env := m.callers[t.ID]
	if env == nil {
		env = os.Environ()
	}
	return ext.WithCaller(m.ctx, ext.Caller{Role: ext.RoleDaemon, Dir: t.Origin.Dir(), Env: env})
}

func (m *Manager) repo(ctx context.Context) git.Repo { return git.Open(m.Place, ext.CallerOf(ctx).Env) }

// hold takes a task's change for the caller alone.
func (m *Manager) hold(id string) (release func()) {
	m.mu.Lock()
	if m.busy[id] == nil {
		m.busy[id] = &sync.Mutex{}
	}
	busy := m.busy[id]
	m.mu.Unlock()
	busy.Lock()
	return busy.Unlock
}
