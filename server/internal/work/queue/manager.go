// Package queue runs the task board: it starts tasks as their queues allow, and sees each through its agent and its
// tests to review.
package queue

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/landing"
	"lanehand/server/lock"
)

// Config is what queues work with.
type Config struct {
	*landing.Lander
	Questions *question.Board
	Workers   *remote.Pool
}

// Manager runs the tasks of one repository.
//
// A task that runs, or lands by itself, has one goroutine (runner.go). An Edit starts it, and it ends with the Edit
// that gives the task another state. Stop cancels them, and Close waits.
type Manager struct {
	Config
	ctx  context.Context
	stop context.CancelCauseFunc
	work sync.WaitGroup
	// runs has a lock for each task, held while its work is sealed or committed by its agent, while its run ends, and
	// while its session is joined or put away. stacks has one for each branch, held while tasks are restacked.
	runs, stacks lock.Set
	// pruning lets go of old tasks' commits and folders: at start, and then now and again as tasks close.
	pruning rate.Sometimes
	// editing keeps the runners in step with the board. It comes before the board's own lock.
	editing sync.Mutex
	// fitted has, for a task whose review has been read, the tip that it was last tried on.
	fitted sync.Map
	// format is the repository's hash function, once a worker has needed it.
	format atomic.Pointer[string]

	// mu guards the rest, and is never held across I/O.
	mu      sync.Mutex
	limits  task.Limits
	runners map[string]*runner
	// callers has the environment that each open task was queued with. It is never stored.
	callers map[string][]string
	// user last changed the board.
	user ext.Caller
	// waits is the Manager's word on ready tasks, as of the board explained. It is nil while the Manager is off.
	waits     map[string]Wait
	explained *task.Board
	// heard is closed, and replaced, by each word from the Manager.
	heard  chan struct{}
	resume *time.Timer
}

var (
	errShutdown  = errors.New("the daemon is stopping")
	errCancelled = errors.New("it was cancelled")
)

// New returns a manager. Nothing runs before Start.
func New(config Config) *Manager {
	m := &Manager{
		Config: config, limits: task.Limits{Running: 1, InReview: 1}, heard: make(chan struct{}),
		runners: map[string]*runner{}, callers: map[string][]string{}, pruning: rate.Sometimes{Interval: time.Hour},
	}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m
}

// Stop starts no more work, and lets go of what runs; the next daemon picks that up.
func (m *Manager) Stop() {
	m.editing.Lock()
	defer m.editing.Unlock()
	m.stop(errShutdown)
}

// Close waits for the runners, which end once Stop has been called and their sessions are closed.
func (m *Manager) Close() {
	m.work.Wait()
	m.Workers.Close()
}

// Busy reports whether a task runs, or a queue is due to resume.
func (m *Manager) Busy() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.runners) > 0 || m.resume != nil
}

// User is the client that last changed the board, or else the daemon itself in the folder of the latest task.
func (m *Manager) User() ext.Caller {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.user.Dir != "" {
		return m.user
	}
	caller := ext.Caller{Role: ext.RoleDaemon, Dir: m.Spaces.Place.Root, Env: os.Environ()}
	for _, t := range m.Board.Now().Tasks {
		caller.Dir = cmp.Or(t.Origin.Dir(), caller.Dir)
	}
	return caller
}

// Follow runs work after changes to the board, one call at a time and after a pause that lets a burst end, until Stop.
func (m *Manager) Follow(pause time.Duration, work func(ctx context.Context, board *task.Board)) {
	now, changed := m.Board.Watch()
	m.work.Go(func() {
		for {
			select {
			case <-changed:
			case <-m.ctx.Done():
				return
			}
			m.pause(pause)
			now, changed = m.Board.Watch()
			work(ext.WithCaller(context.Background(), m.User()), now)
		}
	})
}

// pause waits for a while, or until Stop.
func (m *Manager) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-m.ctx.Done():
	}
}

func (m *Manager) task(id string) *task.Task { return m.Board.Now().Task(id) }

// onBehalfOf returns a context for the daemon's own work on a task.
func (m *Manager) onBehalfOf(t *task.Task) context.Context {
	m.mu.Lock()
	env := m.callers[t.ID]
	m.mu.Unlock()
	if env == nil {
		env = os.Environ()
	}
	return ext.WithCaller(m.ctx, ext.Caller{Role: ext.RoleDaemon, Dir: m.Spaces.Home(t.Origin).Dir(), Env: env})
}

// originOf returns the workspace that a task was queued from, under the policy of its agent.
func (m *Manager) originOf(ctx context.Context, t *task.Task) (workspace.Workspace, error) {
	return m.Spaces.OfTask(t, ext.CallerOf(ctx).Env, workspace.Agent(t.Mode()))
}

func (m *Manager) repo(ctx context.Context) git.Repo {
	return git.Open(m.Spaces.Place, ext.CallerOf(ctx).Env)
}

// holdRun takes a task's lock in runs, whether or not its work has been cancelled.
func (m *Manager) holdRun(id string) (release func()) {
	release, _ = m.runs.Take(context.Background(), id)
	return release
}
