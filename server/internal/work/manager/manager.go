// Package manager runs ready tasks without the user assigning them. It is a scheduler in code, which calls an agent only
// for judgement, and records each change that either makes so that it can be reverted.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/queue"
)

// Manager is the scheduler of one repository.
//
// One goroutine, loop, looks at the board after each change. It starts at most one call of the agent and one test of
// landed work at a time, each on a goroutine of its own. Stop cancels them all, and Close waits.
type Manager struct {
	queue.Config
	tasks *queue.Manager
	ctx   context.Context
	stop  context.CancelFunc
	work  sync.WaitGroup
	wake  chan struct{}
	// calling holds a token during a call of the agent, and testing while landed work is tested.
	calling, testing chan struct{}

	// These belong to loop.
	footprints map[string]footprint
	activity   map[string]activity

	mu    sync.Mutex
	state state
	// doing and halted are what the user is told.
	doing, halted string
	// calls are by the session that they run in.
	calls map[string]*call
}

// state is what the Manager stores besides its changes.
type state struct {
	// On overrides the setting, once the user has used the switch.
	On *bool `json:"on,omitzero"`
	run
	// Earlier are the runs before that one, oldest first.
	Earlier []run `json:"earlier,omitzero"`
	// Session is its conversation with the user.
	Session string `json:"session,omitzero"`
	// Asking are its questions that wait for the user.
	Asking []asking `json:"asking,omitzero"`
}

// run lasts from when the Manager is turned on until it is turned on again.
type run struct {
	// Since is when it began, in Unix milliseconds, and Placed when it first placed a task.
	Since  int64 `json:"since,omitzero"`
	Placed int64 `json:"placed,omitzero"`
	// Usage and Calls are those of the Manager's own agent.
	Usage ext.Usage `json:"usage,omitzero"`
	Calls int       `json:"calls,omitzero"`
}

func (r run) hasWorked() bool { return r.Placed > 0 || r.Calls > 0 }

const keptRuns = 100

var states = store.Table[state]("manager")

// Open loads the Manager.
func Open(tasks *queue.Manager) (*Manager, error) {
	m := &Manager{
		Config: tasks.Config, tasks: tasks, wake: make(chan struct{}, 1), calling: make(chan struct{}, 1), testing: make(chan struct{}, 1),
		footprints: map[string]footprint{}, activity: map[string]activity{}, calls: map[string]*call{},
	}
	var err error
	if m.state, err = states.Get(m.Store, ""); err != nil && !errors.Is(err, store.ErrMissing) {
		return nil, err
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	return m, nil
}

// Start has it watch the board. That comes after the tasks' recovery, which would take a task that it starts for one
// that was interrupted.
func (m *Manager) Start() {
	for _, question := range m.state.Asking {
		m.work.Go(func() { m.await(question) })
	}
	m.work.Go(m.loop)
}

// Stop ends the Manager's work.
func (m *Manager) Stop() { m.stop() }

// Close waits for that.
func (m *Manager) Close() { m.work.Wait() }

// Busy reports whether its agent or its tests are running.
func (m *Manager) Busy() bool { return len(m.calling)+len(m.testing) > 0 }

// Wake has the Manager look at the board, as after a change of settings.
func (m *Manager) Wake() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

func (m *Manager) loop() {
	for {
		board, changed := m.Board.Watch()
		var due <-chan time.Time
		if again := m.look(board); again > 0 {
			due = time.After(again)
		}
		select {
		case <-changed:
		case <-m.wake:
		case <-due:
		case <-m.ctx.Done():
			return
		}
	}
}

// look does what the board calls for, and returns when to look again if nothing happens.
func (m *Manager) look(board *task.Board) (again time.Duration) {
	defer func() {
		if cause := recover(); cause != nil {
			m.Log.Error("panic in the Manager", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	if len(board.Tasks) == 0 {
		return 0
	}
	ctx := m.asDaemon()
	loaded, err := m.settings(ctx)
	if err != nil || !m.enabled(loaded) {
		m.tasks.Explain(board, nil)
		return 0
	}
	if m.snapshot().Since == 0 {
		err = m.save(ctx, func(s *state) { s.Since = time.Now().UnixMilli() })
	}
	halted := m.halt(board, loaded.Manager)
	err = errors.Join(err, m.tidy(ctx, board, halted))
	limited := m.limitedFor(loaded)
	if halted == "" && limited <= 0 {
		m.judge(ctx, board)
	}
	err = errors.Join(err, m.place(ctx, board, loaded, halted))
	m.testLanded(ctx, board)
	if err != nil && m.ctx.Err() == nil {
		m.Log.Error("the Manager cannot go on", zap.Error(err))
	}
	if again = m.watch(board, loaded.Manager); limited > 0 {
		return min(cmp.Or(again, limited), limited)
	}
	return again
}

// limitedFor is how long a usage limit still keeps the Manager's agent from working.
func (m *Manager) limitedFor(loaded settings.Loaded) time.Duration {
	for _, account := range m.Sessions.Accounts() {
		if account.Limited == 0 {
			continue
		}
		agent, _ := session.ProfileOf(loaded.Manager.Agent, loaded, settings.Scope{Env: m.tasks.User().Env})
		if account.Agent == agent.ID {
			return time.Until(time.UnixMilli(account.Limited))
		}
	}
	return 0
}

// asDaemon is a context for the Manager's own work, in the folder and environment of whoever last changed the board.
func (m *Manager) asDaemon() context.Context {
	user := m.tasks.User()
	return ext.WithCaller(m.ctx, ext.Caller{Role: ext.RoleDaemon, Dir: user.Dir, Env: user.Env})
}

func (m *Manager) settings(ctx context.Context) (settings.Loaded, error) {
	caller := ext.CallerOf(ctx)
	scope, err := m.Spaces.Scope(ctx, caller.Dir, caller.Env)
	if err != nil {
		return settings.Loaded{}, err
	}
	return settings.Load(scope)
}

func (m *Manager) enabled(loaded settings.Loaded) bool {
	if on := m.snapshot().On; on != nil {
		return *on
	}
	return loaded.Manager.Enabled
}

func (m *Manager) snapshot() state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *Manager) save(ctx context.Context, change func(*state)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.state
	change(&next)
	if err := m.Store.Update(ctx, "manager", func(tx *store.Tx) error { return states.Put(tx, "", next) }); err != nil {
		return err
	}
	m.state = next
	ext.BoardChanged.Publish(m.Events, ext.None{})
	return nil
}

// View describes the Manager.
func (m *Manager) View(ctx context.Context) (ext.Manager, error) {
	loaded, err := m.settings(ctx)
	view := ext.Manager{Enabled: m.enabled(loaded), Session: m.snapshot().Session}
	m.mu.Lock()
	defer m.mu.Unlock()
	view.Stopped = view.Enabled && m.halted != ""
	if view.Detail = m.doing; view.Stopped {
		view.Detail = m.halted
	}
	return view, err
}

// Switch turns the Manager on, with a new run, or off. Tasks that it has placed go on either way.
func (m *Manager) Switch(ctx context.Context, to ext.Switch) (ext.Manager, error) {
	if to.On && m.Spaces.Place.Private {
		return ext.Manager{}, ext.Errorf(ext.Invalid, "the Manager runs tasks in worktrees, which need a git repository; `git init` makes one")
	}
	err := m.save(ctx, func(s *state) {
		if s.On = &to.On; !to.On {
			return
		}
		if s.hasWorked() {
			s.Earlier = append(slices.Clone(s.Earlier[max(len(s.Earlier)-keptRuns, 0):]), s.run)
		}
		s.run, m.halted = run{Since: time.Now().UnixMilli()}, ""
	})
	// An edit wakes the loop, and tells it whose environment to work in.
	if err = errors.Join(err, m.tasks.Edit(ctx, "manager/switch", func(*queue.Edit) error { return nil })); err != nil {
		return ext.Manager{}, err
	}
	return m.View(ctx)
}

// failuresInARow is how many it takes to suspect a common cause.
const failuresInARow = 3

// halt says why the Manager must start nothing more in this run, and tells the user once.
func (m *Manager) halt(board *task.Board, budget settings.Manager) (why string) {
	s := m.snapshot()
	spent, lastSuccess, begun := s.Usage, int64(0), inRun(board, s.Since)
	for _, t := range begun {
		if spent = spent.Plus(t.Result.Usage); t.Is(ext.TaskReview, ext.TaskDone) {
			lastSuccess = max(lastSuccess, t.Run.Ended)
		}
	}
	failed := 0
	for _, t := range begun {
		if t.State == ext.TaskFailed && !t.Run.Stopped && t.Run.Ended > lastSuccess {
			failed++
		}
	}
	limit, _ := time.ParseDuration(budget.MaxTime)
	switch {
	case budget.MaxTokens > 0 && spent.Tokens() >= int64(budget.MaxTokens):
		why = fmt.Sprintf("the budget of %d tokens is spent", budget.MaxTokens)
	case budget.MaxCost > 0 && spent.Cost != nil && *spent.Cost >= budget.MaxCost:
		why = fmt.Sprintf("the budget of %.2f %s is spent", budget.MaxCost, spent.Currency)
	case limit > 0 && s.Placed > 0 && time.Since(time.UnixMilli(s.Placed)) >= limit:
		why = "the time budget of " + budget.MaxTime + " is spent"
	case failed >= failuresInARow:
		why = fmt.Sprintf("%d tasks in a row have failed", failed)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if why != "" && why != m.halted {
		m.notify("The Manager has stopped: %s. `lanehand manager on` starts a new run.", why)
	}
	m.halted = why
	return why
}

// inRun lists the tasks that the Manager's queues have begun since a time.
func inRun(board *task.Board, since int64) (run []*task.Task) {
	for _, t := range board.Tasks {
		if t.Run.Started >= since && t.Run.Order > 0 && managed(board, t) {
			run = append(run, t)
		}
	}
	return run
}

func managed(board *task.Board, t *task.Task) bool {
	q := board.Queue(t.Queue)
	return q != nil && q.Managed
}

func (m *Manager) notify(format string, args ...any) {
	ext.Notified.Publish(m.Events, ext.Notice{Level: ext.LevelWarning, Text: fmt.Sprintf(format, args...)})
}
