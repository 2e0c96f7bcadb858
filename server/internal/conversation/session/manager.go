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

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/permit"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/checkout"
	"lanehand/server/proc"
)

// Config is what sessions work with.
type Config struct {
	Store     *store.Store
	Events    ext.Publisher
	Log       *zap.Logger
	Questions *question.Board
	Checkouts Checkouts
	// Place is the repository that all the sessions are in.
	Place git.Place
	// ToolsURL is where agents reach our MCP server.
	ToolsURL string
	Tools    *toolbox.Box
	// SocketDirs hold the sockets on which a client can be the user, and AgentSocketDir those that take only a session's token.
	SocketDirs     []string
	AgentSocketDir string
	// Attended reports whether a person is there to be asked.
	Attended func() bool
	// OriginOf returns the user's checkout for one of our worktrees, and "" for any other.
	OriginOf func(root string) string
	// Released ends what a session has started through our tools, once its agent is ended.
	Released func(session string)
	// Prepare runs before a turn's first round, while its agent starts.
	Prepare func(ctx context.Context, round Round)
	// Checks look at each finished turn of a conversation, in order.
	Checks []Check
	// IdleRelease is how long an unused agent process is kept.
	IdleRelease time.Duration
}

// Checkouts snapshots the files around each turn.
type Checkouts interface {
	// BeginTurn returns once the turn may touch the files. end records what it changed.
	BeginTurn(ctx context.Context, turn TurnStart) (end func(ctx context.Context, outcome ext.Outcome, reply string) error, err error)
	// Watch is BeginTurn for a terminal session: it takes no lock, and joins the turn if that is under way.
	Watch(ctx context.Context, turn TurnStart) (end func(ctx context.Context, outcome ext.Outcome, reply string) error, err error)
	// Guard snapshots the files before a read-only turn, and returns a function that says what has changed since.
	Guard(ctx context.Context, dir, session string) (func(context.Context) (checkout.Drift, error), error)
	// Occupy keeps a session's review busy beyond the end of a turn, for its checks and further rounds.
	Occupy(session string) (release func())
	// Reviewable counts a session's files that wait for review, and says whether there is anything to review. It must be quick.
	Reviewable(session, dir string) (files int, enabled bool)
}

// TurnStart describes a turn to Checkouts.
type TurnStart struct {
	Session, Dir, Title string
	Turn                int
	Mode                ext.Mode
	// Waiting is called when another session's turn has the checkout.
	Waiting func(holder string)
}

// Manager holds the sessions of one repository.
//
// A session with work has one goroutine, drive, which runs its turns in order and ends when none is left. Close cancels
// those and waits for them. A session's lock may be held while the manager's is taken, never the other way round.
type Manager struct {
	Config
	Grants  *permit.Grants
	History *permit.History

	ctx     context.Context
	stop    context.CancelCauseFunc
	work    sync.WaitGroup
	driving atomic.Int32
	// sweeping clears old temporary files, once.
	sweeping sync.Once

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
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	grants, err := permit.OpenGrants(m.Store)
	if err != nil {
		return nil, err
	}
	m.Grants, m.History = grants, &permit.History{Store: m.Store, Log: m.Log}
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

// Refresh publishes the sessions whose description has changed from outside, as when there is something new to review.
func (m *Manager) Refresh() {
	for _, s := range m.all() {
		s.mu.Lock()
		if files, _ := m.Checkouts.Reviewable(s.id, s.record.Dir); !s.record.Closed || files != s.published.Changes {
			s.publish()
		}
		s.mu.Unlock()
	}
}

// Scope says whose settings apply in a folder of the repository.
func (m *Manager) Scope(ctx context.Context, dir string, env proc.Env) (settings.Scope, error) {
	place, err := m.Place.Locate(ctx, dir, env)
	return settings.Scope{Dir: dir, Root: place.Root, Repository: m.Place.CommonDir, Origin: m.OriginOf(place.Root), Env: env}, err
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
