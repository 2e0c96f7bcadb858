package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Confinement is the sandbox of a session in one mode. The zero value confines nothing.
type Confinement struct {
	bwrap  sandbox.Bubblewrap
	layout sandbox.Layout
}

// Confine returns the confinement for whatever the caller has us start: its session's, or none for the user.
// The folders given are writable too.
func (m *Manager) Confine(ctx context.Context, folders ...string) (Confinement, error) {
	id := ext.CallerOf(ctx).Session
	if id == "" {
		return Confinement{}, nil
	}
	s, err := m.Get(id)
	if err != nil {
		return Confinement{}, err
	}
	scope, mode, caller := s.Scope(), s.Mode(), ext.CallerOf(ctx)
	// Another commit is tested in a worktree of its own, which then stands in for the session's checkout.
	if caller.Dir != scope.Dir {
		if other, err := m.Scope(ctx, caller.Dir, caller.Env); err == nil && other.Origin != "" {
			if scope = other; mode.ReadOnly() {
				mode = ext.ModeAsk
			}
		}
	}
	loaded, err := settings.Load(scope)
	if err != nil {
		return Confinement{}, err
	}
	return m.confinement(loaded, scope, mode, folders)
}

// Confiner is Confine and Wrap in one, for a single command.
func (m *Manager) Confiner(ctx context.Context) func(cmd proc.Cmd, folders ...string) (proc.Cmd, error) {
	return func(cmd proc.Cmd, folders ...string) (proc.Cmd, error) {
		confined, err := m.Confine(ctx, folders...)
		if err != nil {
			return cmd, err
		}
		return confined.Wrap(cmd)
	}
}

// Confines reports whether there is a sandbox.
func (c Confinement) Confines() bool { return c.bwrap != "" }

// Wrap returns a command that runs c confined.
func (c Confinement) Wrap(cmd proc.Cmd) (proc.Cmd, error) {
	if !c.Confines() {
		return cmd, nil
	}
	return c.bwrap.Wrap(cmd, c.layout)
}

// findSandbox says why there is no sandbox, if there is none.
func findSandbox(loaded settings.Loaded, env proc.Env) (sandbox.Bubblewrap, error) {
	if !loaded.Sandbox.Enabled {
		return "", errors.New("your settings turn the sandbox off")
	}
	return sandbox.Find(env)
}

// confinement creates the folders in state, as nothing could from inside.
func (m *Manager) confinement(loaded settings.Loaded, scope settings.Scope, mode ext.Mode, state []string) (Confinement, error) {
	bwrap, missing := findSandbox(loaded, scope.Env)
	if bwrap == "" || missing != nil || mode == ext.ModeUnrestricted {
		return Confinement{}, nil //nolint:nilerr // without a sandbox, the rules ask more
	}
	config, data := userdir.Config(scope.Env), userdir.Data(scope.Env)
	layout := sandbox.Layout{
		Temp:   filepath.Join(data, "temp", fmt.Sprintf("%.8x", sha256.Sum256([]byte(scope.Root)))),
		Hidden: append([]string{userdir.Secrets(scope.Env)}, m.SocketDirs...),
		Protected: []string{
			config, scope.UserFile(), data, m.Place.CommonDir, filepath.Join(scope.Root, ".git"), m.AgentSocketDir,
			filepath.Dir(scope.ProjectFile()), scope.ProjectFile(),
		},
	}
	layout.Protected = append(layout.Protected, submoduleLinks(scope.Root)...)
	if self, err := proc.Self(); err == nil {
		layout.Protected = append(layout.Protected, self)
	}
	for _, folder := range slices.Concat(state, []string{config, userdir.Secrets(scope.Env), layout.Temp}) {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return Confinement{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
		}
	}
	m.sweeping.Do(func() { go sandbox.Sweep(filepath.Dir(layout.Temp)) })
	closed := slices.Concat(layout.Protected, layout.Hidden)
	if mode.ReadOnly() {
		closed, layout.Protected = append(closed, scope.Root), append(layout.Protected, scope.Root)
	} else {
		layout.Writable = []string{scope.Root}
	}
	// No setting or variable opens a hole in what is protected.
	closed = slices.DeleteFunc(closed, func(shut string) bool { return shut == "" })
	for i, shut := range closed {
		closed[i] = realPath(shut)
	}
	further := slices.DeleteFunc(slices.Concat(furtherWritable(loaded, scope), sandbox.Caches(scope.Env)), func(folder string) bool {
		folder = realPath(folder)
		return slices.ContainsFunc(closed, func(shut string) bool { return isWithin(shut, folder) })
	})
	layout.Writable = slices.Concat(layout.Writable, further, state)
	return Confinement{bwrap, layout}, nil
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?([^"\r\n]+)`)

// submoduleLinks are the files that lead git to each submodule's settings, which can name programs for it to run.
func submoduleLinks(root string) (links []string) {
	listed, _ := os.ReadFile(filepath.Join(root, ".gitmodules"))
	for _, match := range submodulePath.FindAllSubmatch(listed, -1) {
		links = append(links, filepath.Join(root, string(match[1]), ".git"))
	}
	return links
}

// furtherWritable gives the real paths of the folders under [sandbox] writable.
func furtherWritable(loaded settings.Loaded, scope settings.Scope) (folders []string) {
	for _, folder := range loaded.Sandbox.Writable {
		if folder = cmp.Or(agents.Expand(folder, scope.Env), folder); folder == "" {
			continue
		}
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(loaded.ProjectDir, folder)
		}
		folders = append(folders, realPath(folder))
	}
	return folders
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
