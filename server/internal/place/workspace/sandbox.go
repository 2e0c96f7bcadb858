package workspace

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
	"lanehand/server/realpath"
)

// FindSandbox says why there is no sandbox, if there is none.
func (w Workspace) FindSandbox() (sandbox.Backend, error) {
	if !w.Settings.Sandbox.Enabled {
		return nil, errors.New("your settings turn the sandbox off")
	}
	return sandbox.Find(w.Env, userdir.Sandbox(w.Env))
}

// bubblewrap returns the sandbox of Linux, if commands run in that. Only it has networks, layers and live masks.
func (w Workspace) bubblewrap() (box *sandbox.Bubblewrap, inUse bool) {
	if !w.Sandboxed() {
		return nil, false
	}
	backend, _ := w.FindSandbox()
	box, inUse = backend.(*sandbox.Bubblewrap)
	return box, inUse
}

// TempDir is TMPDIR as commands in the sandbox see it.
func (w Workspace) TempDir() string {
	if sandbox.UsesRuntime(w.Env) {
		return w.temp()
	}
	return sandbox.Temp
}

// Sandboxed reports whether commands run in a sandbox. Without one, the rules ask more.
func (w Workspace) Sandboxed() bool {
	if w.Policy.mode == ext.ModeUnrestricted {
		return false
	}
	_, missing := w.FindSandbox()
	return missing == nil
}

// Wrap returns a command that runs cmd under the policy, where it may also write to some folders.
func (w Workspace) Wrap(cmd proc.Cmd, writable ...string) (proc.Cmd, error) {
	if w.Policy.mode == "" {
		return proc.Cmd{}, errors.New("a command has no sandbox policy, which is a bug in Lanehand")
	}
	if w.Idle {
		cmd = niced(cmd)
	}
	if tree := w.tree(); !w.Sandboxed() && tree != nil && !w.Policy.user {
		return cmd, tree.Unshare()
	} else if !w.Sandboxed() {
		return cmd, nil
	}
	box, _ := w.FindSandbox()
	layout, err := w.layout(writable)
	if err == nil && w.Guest != nil {
		err = w.addGuest(&layout)
	}
	if err == nil {
		cmd.Env, err = w.connect(&layout, w.withoutSecrets(cmd.Env))
	}
	if err != nil {
		return proc.Cmd{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	return box.Wrap(cmd, layout)
}

// niced leaves alone a command that would not start, so that its own error is seen.
func niced(cmd proc.Cmd) proc.Cmd {
	nice, err1 := cmd.Env.LookPath("nice", "")
	program, err2 := cmd.Env.LookPath(cmd.Argv[0], cmd.Dir)
	if err1 == nil && err2 == nil && runtime.GOOS != "windows" {
		cmd.Argv = slices.Concat([]string{nice, program}, cmd.Argv[1:])
	}
	return cmd
}

// layout creates the folders in scratch, as nothing could from inside.
func (w Workspace) layout(scratch []string) (layout sandbox.Layout, err error) {
	config, data := userdir.Config(w.Env), userdir.Data(w.Env)
	layout = sandbox.Layout{
		Temp:   w.temp(),
		Notes:  filepath.Join(data, "temp", "settings"),
		Hidden: append([]string{userdir.Secrets(w.Env), filepath.Dir(w.host.layers(w.Env))}, w.host.SocketDirs...),
		Protected: []string{
			config, w.UserFile(), data, w.Repository, filepath.Join(w.Root, ".git"), w.host.AgentSocketDir(),
			filepath.Dir(w.ProjectFile()), w.ProjectFile(), w.UserRoot(),
		},
		Sockets: append(w.readable(), w.host.AgentSocketDir()),
	}
	layout.Protected = append(layout.Protected, w.SubmoduleLinks()...)
	if self, err := proc.Self(); err == nil {
		layout.Protected = append(layout.Protected, self)
	}
	for _, folder := range slices.Concat(scratch, []string{config, userdir.Secrets(w.Env), layout.Temp, w.host.layers(w.Env)}) {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return layout, err
		}
	}
	w.host.sweeping.Do(func() { go sandbox.Sweep(filepath.Dir(layout.Temp)) })
	if tree := w.tree(); tree != nil {
		layout.Overlays, _ = tree.Overlays()
	}
	for i := range layout.Overlays {
		layout.Overlays[i].Keep = w.Installs && !w.Policy.mode.ReadOnly()
	}
	layout.Protected = slices.DeleteFunc(layout.Protected, func(path string) bool { return path == w.Root || path == "" })
	if w.Policy.mode.ReadOnly() {
		layout.Protected = append(layout.Protected, w.Root)
	} else {
		layout.Writable = []string{w.Root}
	}
	w.addFurther(&layout, scratch)
	w.hideSecrets(&layout)
	return layout, nil
}

// addFurther adds the user's own folders and the caches of build tools. No setting or variable opens a hole in what is protected.
func (w Workspace) addFurther(layout *sandbox.Layout, scratch []string) {
	var closed []string
	for _, shut := range slices.Concat(layout.Protected, layout.Hidden) {
		closed = append(closed, realpath.Of(shut))
	}
	isClosed := func(folder string) bool { return isWithinAny(closed, realpath.Of(folder)) }
	layout.Writable = slices.Concat(layout.Writable, slices.DeleteFunc(w.FurtherWritable(), isClosed))
	var caches []string
	for _, cache := range sandbox.Caches(w.Env) {
		if caches = append(caches, cache.At); !isClosed(cache.At) && !isWithinAny(layout.Writable, cache.At) {
			cache.Store = w.store("cache", cache.At)
			layout.Layers = append(layout.Layers, cache)
		}
	}
	layout.Protected = append(layout.Protected, w.unkeptMounts(slices.Concat(caches, scratch, w.Guest.folders()))...)
	layout.Writable = append(layout.Writable, scratch...)
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// temp is what the checkout's commands have as TMPDIR.
func (w Workspace) temp() string {
	return filepath.Join(userdir.Data(w.Env), "temp", shortHash(w.Root))
}

// layers holds what the repository's sandboxes have written over caches, agents' folders and the git directory.
func (h *Host) layers(env proc.Env) string {
	return filepath.Join(userdir.Data(env), "layers", shortHash(h.Place.CommonDir))
}

// DropLayers removes that. Nothing may be running in a sandbox.
func (h *Host) DropLayers(env proc.Env) error { return worktree.RemoveAll(h.layers(env)) }

func (w Workspace) store(kind, of string) string {
	return filepath.Join(w.host.layers(w.Env), kind, shortHash(of))
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?([^"\r\n]+)`)

// SubmoduleLinks are the files that lead git to each submodule's settings, which can name programs for it to run.
func (w Workspace) SubmoduleLinks() (links []string) {
	listed, _ := os.ReadFile(filepath.Join(w.Root, ".gitmodules"))
	for _, match := range submodulePath.FindAllSubmatch(listed, -1) {
		links = append(links, filepath.Join(w.Root, string(match[1]), ".git"))
	}
	return links
}

// FurtherWritable gives the real paths of the folders under [sandbox] writable.
func (w Workspace) FurtherWritable() []string { return w.realPaths(w.Settings.Sandbox.Writable) }

// readable gives those of all that the user has granted, to read or to write.
func (w Workspace) readable() []string {
	return w.realPaths(slices.Concat(w.Settings.Sandbox.Readable, w.Settings.Sandbox.Writable))
}

func (w Workspace) realPaths(written []string) (paths []string) {
	for _, path := range written {
		path = cmp.Or(agents.Expand(path, w.Env), path)
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(w.Settings.ProjectDir, path)
		}
		paths = append(paths, realpath.Of(path))
	}
	return paths
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
