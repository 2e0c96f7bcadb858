// Package session runs conversations: it keeps their agents, queues their prompts, and records what happens.
package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/draft"
	"lanehand/server/internal/conversation/permit"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/store"
)

// Config is what sessions work with.
type Config struct {
	Store     *store.Store
	Events    ext.Publisher
	Log       *zap.Logger
	Questions *question.Board
	Drafts    *draft.Keeper
	Spaces    *workspace.Host
	// ToolsURL is where agents reach our MCP server.
	ToolsURL string
	Tools    *toolbox.Box
	// Attended reports whether a person is there to be asked.
	Attended func() bool
	// Released ends what a session has started through our tools, once its agent is ended.
	Released func(session string)
	// IdleRelease is how long an unused agent process is kept.
	IdleRelease time.Duration
	// CallLasts is how long an agent waits for one of our tools at a time, and OverloadPause the first after an overload.
	CallLasts, OverloadPause time.Duration
}

// Conductor does all that lies around an agent's turn: snapshots, checks and further rounds.
// It is the one way in which sessions call up into the layer above.
type Conductor interface {
	// Conduct runs a turn to its end, through Turn.Prompt.
	Conduct(*Turn) (agents.Result, error)
	// Reviewable counts a session's files that wait for review, and says whether there is anything to review.
	// It answers from memory, and the session's lock may be held.
	Reviewable(session, dir string) (files int, enabled bool)
	// TakeIn gives a session's review what has changed since a time, in which its agent was at work between turns.
	TakeIn(ctx context.Context, s *Session, since time.Time) error
	// MakeWay waits until no turn writes in a session's checkout.
	MakeWay(context.Context, *Session) error
	// AgentEnded says that nothing more of a session's is to be taken in before its next turn.
	AgentEnded(session string)
}

// Manager holds the sessions of one repository.
//
// A session with work has one goroutine, drive, which runs its turns in order and ends when none is left. Close cancels
// those and waits for them. A session's lock may be held while the manager's is taken, never the other way round.
type Manager struct {
	Config
	// Conductor is set once, before any session is used.
	Conductor Conductor
	Grants    *permit.Grants
	History   *permit.History

	ctx      context.Context
	stop     context.CancelCauseFunc
	work     sync.WaitGroup
	driving  atomic.Int32
	reaches  reaches
	accounts accounts
	// tending counts the goroutines that look after sandboxes. They end when closed does, after the agents.
	tending sync.WaitGroup
	closed  chan struct{}

	mu       sync.Mutex
	sessions []*Session
	byID     map[string]*Session
	// tokens are by their hash.
	tokens map[string]*credential
	// spares are by the root of their checkout.
	spares map[string]*spare
}

var errShutdown = errors.New("the daemon is stopping")

// Open loads the stored sessions. A turn that was running is marked interrupted.
func Open(config Config) (*Manager, error) {
	m := &Manager{Config: config, byID: map[string]*Session{}, tokens: map[string]*credential{}, spares: map[string]*spare{}}
	m.reaches.all, m.reaches.once, m.closed = map[reachKey]*reach{}, map[reachKey]time.Time{}, make(chan struct{})
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	grants, err := permit.OpenGrants(m.Store)
	if err != nil {
		return nil, err
	}
	m.Grants, m.History = grants, &permit.History{Store: m.Store, Log: m.Log}
	if err := m.loadAccounts(); err != nil {
		return nil, err
	}
	stored, err := records.All(m.Store)
	if err != nil {
		return nil, err
	}
	for _, r := range stored {
		if err := m.add(r).recover(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Close interrupts running turns and ends every agent.
func (m *Manager) Close() {
	m.mu.Lock()
	m.stop(errShutdown)
	m.mu.Unlock()
	m.work.Wait()
	var closing sync.WaitGroup
	for _, s := range m.all() {
		closing.Go(s.Release)
		closing.Go(s.flush)
	}
	m.dropSpares()
	closing.Wait()
	close(m.closed)
	m.tending.Wait()
	m.History.Flush()
}

// Busy reports whether any turn runs or waits.
func (m *Manager) Busy() bool { return m.driving.Load() > 0 }

// Get finds a session.
func (m *Manager) Get(id string) (*Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.byID[strings.ToUpper(id)]; s != nil {
		return s, nil
	}
	return nil, ext.Errorf(ext.NotFound, "there is no session %q; `lanehand session list` shows those there are", id)
}

// List describes every session, oldest first.
func (m *Manager) List() (views []ext.Session) {
	for _, s := range m.all() {
		views = append(views, s.View())
	}
	return views
}

// Conversations describes the user's own that are open, or that have left changes to review.
func (m *Manager) Conversations() (views []ext.Session) {
	for _, s := range m.all() {
		s.mu.Lock()
		if r := &s.record; (r.ownsWork() || r.Kind == ext.KindTerminal) && (!r.Closed || s.published.Changes > 0) {
			views = append(views, s.view())
		}
		s.mu.Unlock()
	}
	return views
}

// Latest finds the user's open conversation that was used last, in a checkout or in a worktree that was made for it.
func (m *Manager) Latest(root string) (latest ext.Session, err error) {
	for _, s := range m.all() {
		s.mu.Lock()
		if r := s.record; r.ownsWork() && !r.Closed && (r.Root == root || r.Origin == root) && r.Updated >= latest.Updated {
			latest = s.view()
		}
		s.mu.Unlock()
	}
	if latest.ID == "" {
		err = ext.Errorf(ext.NotFound, "there is no conversation to go on in; `lanehand run PROMPT` starts one")
	}
	return latest, err
}

// Refresh publishes the sessions whose description has changed from outside, as when there is something new to review.
func (m *Manager) Refresh() {
	for _, s := range m.all() {
		s.mu.Lock()
		if files, _ := m.Conductor.Reviewable(s.id, s.record.Dir); !s.record.Closed || files != s.published.Changes {
			s.publish()
		}
		s.mu.Unlock()
	}
}

func (m *Manager) add(r record) *Session {
	s := &Session{m: m, id: r.ID, record: r, waiters: map[int][]chan ext.TurnResult{}}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions, m.byID[r.ID] = append(m.sessions, s), s
	if r.TokenHash != "" {
		m.tokens[r.TokenHash] = &credential{session: s}
	}
	return s
}

func (m *Manager) all() []*Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sessions)
}

// spawn runs work that Close waits for. It is false once the manager is closing.
func (m *Manager) spawn(work func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return false
	}
	m.work.Go(work)
	return true
}
