// Package app implements the API for one repository, one file per noun.
package app

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/draft"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/conversation/upstream"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/storage/upgrade"
	"lanehand/server/internal/tools/analysis"
	"lanehand/server/internal/tools/debug"
	"lanehand/server/internal/tools/testrun"
	"lanehand/server/internal/work/attempt"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/finding"
	"lanehand/server/internal/work/fork"
	"lanehand/server/internal/work/landing"
	"lanehand/server/internal/work/manager"
	"lanehand/server/internal/work/publish"
	"lanehand/server/internal/work/queue"
	"lanehand/server/internal/work/reviewing"
	"lanehand/server/internal/work/status"
)

// Config is what the daemon gives the application.
type Config struct {
	Place   git.Place
	Clients Clients
	Log     *zap.Logger
	Version string
	// ToolsURL is where agents reach our MCP server.
	ToolsURL  string
	ToolsPort int
	// Builtins are the tools that it serves.
	Builtins toolbox.Builtins
	// SocketDirs and AgentSocketDir are as in workspace.Host.
	SocketDirs     []string
	AgentSocketDir func() string
	// These are as in session.Config.
	IdleRelease, CallLasts, OverloadPause time.Duration
	// NoticeBatch is how long news is gathered for one notice.
	NoticeBatch time.Duration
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
	spaces    *workspace.Host
	questions *question.Board
	tools     *toolbox.Box
	tests     *testrun.Service
	debugger  debug.Service
	code      analysis.Service
	sessions  *session.Manager
	findings  finding.Keeper
	fixes     *finding.Follower
	changes   *change.Manager
	conductor *attempt.Conductor
	forks     fork.Forker
	tasks     *queue.Manager
	host      queue.Host
	reviews   *reviewing.Reviews
	manager   *manager.Manager
	pulls     *publish.Publisher
	herald    *status.Herald
}

// Open loads the repository's state, and mends what a crash left half done.
func Open(config Config) (*App, error) {
	db, err := store.Open(filepath.Join(config.Place.StateDir(), databaseFile), upgrade.All...)
	if err != nil {
		return nil, err
	}
	a := &App{Config: config, router: ext.Router{}, store: db}
	a.herald = status.NewHerald(config.Clients.Attended, config.NoticeBatch)
	a.Clients = overheard{config.Clients, a.herald, &a.host}
	if err := a.assemble(context.Background()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	ext.Handle(a.router, ext.GetState, a.state)
	ext.Handle(a.router, ext.Clean, withoutParams(a.clean))
	for _, route := range []func(){
		a.routeActions, a.routeQuestions, a.routeReviews, a.routeVCS, a.routeSessions, a.routeTesting, a.routeTrust,
		a.routeSetup, a.routePermissions, a.routeTools, a.routeDebugging, a.routeCode, a.routeTasks, a.routeSharing,
		a.routeDrafts, a.routeStatus, a.routePublishing, a.routeWorkers,
	} {
		route()
	}
	if err := a.openManager(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a.hideSecrets()
	a.gateMethods()
	a.herald.Start(a.pulls)
	if err := a.tasks.Start(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.manager.Start()
	a.pulls.Start()
	return a, nil
}

// assemble builds the layers from the bottom up. Each part recovers before the one above it reads its state.
func (a *App) assemble(ctx context.Context) (err error) {
	a.spaces = &workspace.Host{
		Place: a.Place, Worktrees: worktree.New(a.Place), SocketDirs: a.SocketDirs, AgentSocketDir: a.AgentSocketDir,
		ToolsPort: a.ToolsPort,
	}
	original, err := a.settleIn(ctx)
	if err != nil {
		return err
	}
	core, err := change.Assemble(ctx, a.store, a.spaces, a.Clients, a.Log)
	if err != nil {
		return err
	}

	a.questions = question.NewBoard(a.store, a.Clients)
	a.tests = core.Evidence.Tests
	a.tools = &toolbox.Box{Builtins: a.Builtins, API: a.router, Servers: upstream.Pool{Changed: a.toolsChanged}}
	a.sessions, err = session.Open(session.Config{
		Store: a.store, Events: a.Clients, Log: a.Log, Questions: a.questions, Spaces: a.spaces, Tools: a.tools,
		ToolsURL: a.ToolsURL, Attended: a.Clients.Attended, Released: a.debugger.EndFor, IdleRelease: a.IdleRelease,
		CallLasts: a.CallLasts, OverloadPause: a.OverloadPause,
		Drafts: &draft.Keeper{Dir: filepath.Join(a.Place.StateDir(), "drafts"), Events: a.Clients, Questions: a.questions.List},
	})
	if err != nil {
		return err
	}

	a.spaces.Gate = a.sessions
	a.findings = finding.Keeper{Store: a.store, Journal: core.Journal, Events: a.Clients, Spaces: a.spaces}
	a.fixes = &finding.Follower{Keeper: a.findings, Log: a.Log}
	core.Sessions, core.Events = a.sessions, a.fixes
	if a.changes, err = change.Open(core); err != nil {
		return err
	}
	lander := &landing.Lander{Config: core, Changes: a.changes}
	a.conductor = &attempt.Conductor{Lander: lander, Project: a.project()}
	a.sessions.Conductor = a.conductor
	a.changes.Recover(ctx)
	if err := lander.FinishRewinds(ctx); err != nil {
		a.Log.Error("cannot finish a rewind", zap.Error(err))
	}
	a.forks = fork.Forker{Lander: lander}
	workers := &remote.Pool{Place: a.Place, Version: a.Version, Events: a.Clients, Log: a.Log}
	a.tasks = queue.New(queue.Config{Lander: lander, Questions: a.questions, Workers: workers})
	a.reviews = &reviewing.Reviews{Tasks: a.tasks}
	if a.pulls, err = publish.Open(a.tasks); err != nil {
		return err
	}
	if original != "" {
		return a.tasks.LetGo(original)
	}
	return nil
}

// Router has every method.
func (a *App) Router() ext.Router { return a.router }

// Authenticate returns the caller that a session's token stands for.
func (a *App) Authenticate(token string) (ext.Caller, error) { return a.sessions.Authenticate(token) }

// Busy reports whether work runs or is due.
func (a *App) Busy() bool {
	return a.sessions.Busy() || a.tasks.Busy() || a.manager.Busy() || a.pulls.Busy()
}

// Close interrupts the work, and stores how far it came.
func (a *App) Close() error {
	a.herald.Close()
	a.pulls.Close()
	a.manager.Stop()
	a.tasks.Stop()
	a.tests.Close()
	a.debugger.EndFor("")
	a.code.Close()
	a.sessions.Close()
	a.manager.Close()
	a.tasks.Close()
	a.changes.Close()
	a.fixes.Close()
	a.tools.Servers.Close()
	return errors.Join(a.store.Close(), a.clearOldPlace())
}

// state reads the event number first: an event that the snapshot already includes is harmless to apply again.
func (a *App) state(ctx context.Context, _ ext.None) (ext.State, error) {
	state := ext.State{Seq: a.Clients.Seq(), Repository: a.Place.CommonDir, Sessions: a.sessions.List(), Questions: a.questions.List()}
	scope, err := a.scope(ctx)
	if err != nil {
		return state, err
	}
	state.Root, state.Worktrees = scope.Root, a.spaces.Worktrees.Folder()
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
	return a.spaces.Scope(ctx, caller.Dir, caller.Env)
}

// settings are those in force for the caller.
func (a *App) settings(ctx context.Context) (settings.Loaded, error) {
	scope, err := a.scope(ctx)
	if err != nil {
		return settings.Loaded{}, err
	}
	return settings.Load(scope)
}

// workspace is where a caller's commands run. An agent's are under the policy of its session, whatever it asks for.
func (a *App) workspace(ctx context.Context) (workspace.Workspace, error) {
	caller := ext.CallerOf(ctx)
	if caller.Session == "" {
		return a.spaces.At(ctx, caller.Dir, caller.Env, workspace.User())
	}
	s, err := a.sessions.Get(caller.Session)
	if err != nil {
		return workspace.Workspace{}, err
	}
	return s.Workspace()
}
