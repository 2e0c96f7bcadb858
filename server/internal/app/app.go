// Package app implements the API for one repository, one file per noun.
package app

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/conversation/upstream"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/tools/analysis"
	"lanehand/server/internal/tools/debug"
	"lanehand/server/internal/tools/testrun"
	"lanehand/server/internal/work/checkout"
	"lanehand/server/internal/work/gate"
	"lanehand/server/internal/work/manager"
	"lanehand/server/internal/work/queue"
)

// Config is what the daemon gives the application.
type Config struct {
	Place   git.Place
	Clients Clients
	Log     *zap.Logger
	// ToolsURL is where agents reach our MCP server.
	ToolsURL string
	// Builtins are the tools that it serves.
	Builtins toolbox.Builtins
	// SocketDirs and AgentSocketDir are as in session.Config.
	SocketDirs     []string
	AgentSocketDir string
	// IdleRelease is how long an unused agent process is kept.
	IdleRelease time.Duration
}

// Clients are those attached to the daemon.
type Clients interface {
	ext.Publisher
	// Seq is the number of the last event.
	Seq() int64
	// Attended reports whether a person is there to be asked.
	Attended() bool
}

// App is the state and the work of one repository.
type App struct {
	Config
	router    ext.Router
	store     *store.Store
	home      home
	questions *question.Board
	sessions  *session.Manager
	checkouts *checkout.Manager
	worktrees *worktree.Pool
	tasks     *queue.Manager
	manager   *manager.Manager
	gate      *gate.Keeper
	debugger  debug.Service
	code      analysis.Service
	// baselines has, by session, the problems that a file had before a fix.
	baselines sync.Map
	// checked has, by session, the edition of its change that was last tested.
	checked sync.Map
	tests   *testrun.Service
	tools   *toolbox.Box
}

// Open loads the repository's state, and mends what a crash left half done.
func Open(config Config) (*App, error) {
	db, err := store.Open(filepath.Join(config.Place.StateDir(), "state.db"))
	if err != nil {
		return nil, err
	}
	a := &App{Config: config, router: ext.Router{}, store: db, questions: question.NewBoard(db, config.Clients)}
	a.tools = &toolbox.Box{Builtins: a.Builtins, API: a.router, Servers: upstream.Pool{Changed: a.toolsChanged}}
	a.worktrees, a.checkouts = worktree.New(a.Place), a.newCheckouts()
	if err := a.settleIn(context.Background()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a.sessions, err = session.Open(session.Config{
		Tools: a.tools, SocketDirs: a.SocketDirs, AgentSocketDir: a.AgentSocketDir, Attended: a.Clients.Attended,
		OriginOf: a.worktrees.OriginOf, Released: a.debugger.EndFor, Prepare: a.takeBaseline, Checks: []session.Check{a.checkAction, a.checkRegimen},
		Store: db, Events: a.Clients, Log: a.Log, Questions: a.questions, Checkouts: turnSnapshots{a},
		Place: a.Place, ToolsURL: a.ToolsURL, IdleRelease: a.IdleRelease,
	})
	if err == nil {
		err = a.openTasks()
	}
	if err == nil {
		err = a.checkouts.Recover(context.Background())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	ext.Handle(a.router, ext.GetState, a.state)
	ext.Handle(a.router, ext.Clean, withoutParams(a.clean))
	a.routeActions()
	a.routeQuestions()
	a.routeReviews()
	a.routeSessions()
	a.routeTesting()
	a.routeTrust()
	a.routeSetup()
	a.routePermissions()
	a.routeTools()
	a.routeDebugging()
	a.routeCode()
	a.routeTasks()
	a.routeSharing()
	if err := a.startManager(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a.hideSecrets()
	a.gateMethods()
	if err := a.tasks.Start(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Router has every method.
func (a *App) Router() ext.Router { return a.router }

// Authenticate returns the caller that a session's token stands for.
func (a *App) Authenticate(token string) (ext.Caller, error) { return a.sessions.Authenticate(token) }

// Busy reports whether work runs or is due.
func (a *App) Busy() bool { return a.sessions.Busy() || a.tasks.Busy() || a.manager.Busy() }

// Close interrupts the work, and stores how far it came.
func (a *App) Close() error {
	a.manager.Stop()
	a.tasks.Stop()
	a.tests.Close()
	a.debugger.EndFor("")
	a.code.Close()
	a.sessions.Close()
	a.manager.Close()
	a.tasks.Close()
	a.checkouts.Close()
	a.tools.Servers.Close()
	return a.store.Close()
}

// state reads the event number first: an event that the snapshot already includes is harmless to apply again.
func (a *App) state(ctx context.Context, _ ext.None) (ext.State, error) {
	state := ext.State{Seq: a.Clients.Seq(), Repository: a.Place.CommonDir, Sessions: a.sessions.List(), Questions: a.questions.List()}
	scope, err := a.scope(ctx)
	if err != nil {
		return state, err
	}
	state.Root, state.Worktrees = scope.Root, a.worktrees.Folder()
	if loaded, invalid := settings.Load(scope); invalid != nil {
		state.Notices = []ext.Notice{{Level: ext.LevelError, Text: invalid.Error()}}
	} else {
		state.Notices = loaded.Notices()
	}
	return state, nil
}

// scope says whose settings apply to the caller.
func (a *App) scope(ctx context.Context) (settings.Scope, error) {
	caller := ext.CallerOf(ctx)
	return a.sessions.Scope(ctx, caller.Dir, caller.Env)
}

// settings are those in force for the caller.
func (a *App) settings(ctx context.Context) (settings.Loaded, error) {
	scope, err := a.scope(ctx)
	if err != nil {
		return settings.Loaded{}, err
	}
	return settings.Load(scope)
}
