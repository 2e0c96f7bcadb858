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
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
	"lanehand/server/realpath"
)

// FindSandbox says why there is no sandbox, if there is none.
func (w Workspace) FindSandbox() (sandbox.Bubblewrap, error) {
	if !w.Settings.Sandbox.Enabled {
		return "", errors.New("your settings turn the sandbox off")
	}
	return sandbox.Find(w.Env)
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
	bwrap, _ := w.FindSandbox()
	layout, err := w.layout(writable)
	if err != nil {
		return proc.Cmd{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	return bwrap.Wrap(cmd, layout)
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

// layout creates the folders in state, as nothing could from inside.
func (w Workspace) layout(state []string) (sandbox.Layout, error) {
	config, data := userdir.Config(w.Env), userdir.Data(w.Env)
	layout := sandbox.Layout{
		Temp:   filepath.Join(data, "temp", fmt.Sprintf("%.8x", sha256.Sum256([]byte(w.Root)))),
		Hidden: append([]string{userdir.Secrets(w.Env)}, w.host.SocketDirs...),
		Protected: []string{
			config, w.UserFile(), data, w.Repository, filepath.Join(w.Root, ".git"), w.host.AgentSocketDir(),
			filepath.Dir(w.ProjectFile()), w.ProjectFile(),
		},
	}
	layout.Protected = append(layout.Protected, w.SubmoduleLinks()...)
	if self, err := proc.Self(); err == nil {
		layout.Protected = append(layout.Protected, self)
	}
	for _, folder := range slices.Concat(state, []string{config, userdir.Secrets(w.Env), layout.Temp}) {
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
	if w.Policy.mode.ReadOnly() {
		layout.Protected = append(layout.Protected, w.Root)
	} else {
		layout.Writable = []string{w.Root}
	}
	// No setting or variable opens a hole in what is protected.
	further := slices.Concat(w.FurtherWritable(), sandbox.Caches(w.Env))
	var closed []string
	for _, shut := range slices.Concat(layout.Protected, layout.Hidden) {
		if shut != "" {
			closed = append(closed, realpath.Of(shut))
		}
	}
	further = slices.DeleteFunc(further, func(folder string) bool { return isWithinAny(closed, realpath.Of(folder)) })
	layout.Protected = append(layout.Protected, w.unkeptMounts(slices.Concat(sandbox.Caches(w.Env), state))...)
	layout.Writable = slices.Concat(layout.Writable, further, state)
	return layout, nil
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
func (w Workspace) FurtherWritable() (folders []string) {
	for _, folder := range w.Settings.Sandbox.Writable {
		folder = cmp.Or(agents.Expand(folder, w.Env), folder)
		if folder == "" {
			continue
		}
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(w.Settings.ProjectDir, folder)
		}
		folders = append(folders, realpath.Of(folder))
	}
	return folders
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
