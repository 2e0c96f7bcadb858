// Package workspace is where work runs: a folder, an environment, the settings in force there, and a sandbox policy.
// Whatever runs a project's code takes a Workspace, so that none of these can be forgotten.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

// Host makes the workspaces of one repository on this machine.
type Host struct {
	Place     git.Place
	Worktrees *worktree.Pool
	Snapshots *snapshot.Store
	// SocketDirs hold the sockets on which a client can be the user, and AgentSocketDir those that take only a token.
	SocketDirs     []string
	AgentSocketDir func() string
	// ToolsPort is that of our MCP server, which every sandbox may reach. Gate decides on all else.
	ToolsPort int
	Gate      Gatekeeper
	// sweeping clears old temporary files, and clearing what agents wrote under the last daemon.
	sweeping, clearing sync.Once
	// searches are by folder and glob, and signIns are the stamps of agents' files.
	searches, signIns sync.Map
	// masking has, for each root, the Workspace that last said what is hidden there.
	masking sync.Map
	// mu guards networks, which are by the root of their checkout, and privateGits, which are by door.
	mu          sync.Mutex
	networks    map[string]*network
	privateGits map[string]*privateGit
}

// Workspace is a place to run commands. The zero value runs none.
type Workspace struct {
	settings.Scope
	// Settings were read when it was made. It is made afresh for each piece of work, so that an edit applies at once.
	Settings settings.Loaded
	Policy   Policy
	// Idle has commands run at low priority, for work that nobody waits for.
	Idle bool
	// Installs keeps what commands write to a worktree's shared dependencies. It is for the agent and the setup command.
	Installs bool
	// Guest is set for the command that starts an agent.
	Guest *Guest
	host  *Host
}

// Policy says on whose behalf commands run, and so what they may touch. The zero value allows nothing.
type Policy struct {
	mode ext.Mode
	user bool
}

// User is the policy of what the user runs themselves, which is not confined.
func User() Policy { return Policy{mode: ext.ModeUnrestricted, user: true} }

// Agent is the policy of what an agent in a mode runs, and of code that it has written and nobody has reviewed.
func Agent(mode ext.Mode) Policy { return Policy{mode: mode} }

// IsUser reports whether the policy is User.
func (p Policy) IsUser() bool { return p.user }

// Mode is the agent's mode.
func (p Policy) Mode() ext.Mode { return p.mode }

// At returns the workspace in a folder of the repository.
func (h *Host) At(ctx context.Context, dir string, env proc.Env, policy Policy) (Workspace, error) {
	scope, err := h.Scope(ctx, dir, env)
	if err != nil {
		return Workspace{}, err
	}
	return h.Open(scope, policy)
}

// Open is At for a folder that has been located.
func (h *Host) Open(scope settings.Scope, policy Policy) (Workspace, error) {
	loaded, err := settings.Load(scope)
	w := Workspace{Scope: scope, Settings: loaded, Policy: policy, host: h}
	if tree := w.tree(); tree != nil {
		tree.ShowInstalled()
	}
	return w, err
}

// tree is the worktree of ours that the workspace is in, or nil.
func (w Workspace) tree() *worktree.Tree {
	if w.Origin == "" {
		return nil
	}
	return w.host.Worktrees.Tree(filepath.Base(w.Root), w.Env)
}

// Shared differs whenever a sandbox that is running no longer shows the worktree's dependencies.
func (w Workspace) Shared() (version string) {
	if tree := w.tree(); tree != nil {
		_, version = tree.Overlays()
	}
	return version
}

// Scope says whose settings apply in a folder of the repository.
func (h *Host) Scope(ctx context.Context, dir string, env proc.Env) (settings.Scope, error) {
	scope := settings.Scope{Dir: dir, Repository: h.Place.CommonDir, Env: env}
	if tree := h.Worktrees.Around(dir); tree != nil {
		scope.Origin = tree.Label().Origin
	}
	place, err := h.Place.Locate(ctx, dir, env)
	scope.Root = place.Root
	return scope, err
}

// Home returns where a task belongs now: in the main checkout, once the one that it was queued from has been removed.
func (h *Host) Home(origin task.Origin) task.Origin {
	if _, err := os.Stat(origin.Root); errors.Is(err, fs.ErrNotExist) {
		origin.Root = h.Place.Root
	}
	return origin
}

// OfTask returns the workspace that a task was queued from.
func (h *Host) OfTask(t *task.Task, env proc.Env, policy Policy) (Workspace, error) {
	home := h.Home(t.Origin)
	return h.Open(settings.Scope{Dir: home.Dir(), Root: home.Root, Repository: h.Place.CommonDir, Env: env}, policy)
}

// UserRoot is the user's own checkout: Root, or the one that a worktree of ours was made for.
func (w Workspace) UserRoot() string { return cmp.Or(w.Origin, w.Root) }

// Git runs git in the repository, for work on its objects and refs.
func (w Workspace) Git() git.Repo { return git.Open(w.host.Place, w.Env) }

// Checkout runs git in the workspace's own checkout.
func (w Workspace) Checkout(ctx context.Context) (git.Repo, error) {
	place, err := w.host.Place.Locate(ctx, w.Root, w.Env)
	return git.Open(place, w.Env), err
}

// Start starts a command under the policy.
func (w Workspace) Start(cmd proc.Cmd) (*proc.Process, error) {
	cmd, err := w.Wrap(cmd)
	if err != nil {
		return nil, err
	}
	return proc.Start(cmd)
}
