package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// Hooks are the user's commit hooks. They run in a worktree of ours, where nothing that they stash, format or add is
// the user's.
type Hooks struct {
	folder  string
	present []string
	// These are set by In.
	room    Repo
	tip     Tip
	sandbox Sandbox
}

// Sandbox is what hooks run under. They run a project's code, which an agent may have changed.
type Sandbox interface {
	Sandboxed() bool
	// Wrap puts a command in the sandbox, where it may also write to some folders.
	Wrap(cmd proc.Cmd, writable ...string) (proc.Cmd, error)
}

// The hooks that come before a commit, and the one that follows it.
const (
	PreCommit  = "pre-commit"
	PrepareMsg = "prepare-commit-msg"
	CommitMsg  = "commit-msg"
	PostCommit = "post-commit"
)

// HookError reports a hook that refused a commit.
type HookError struct{ Hook, Output string }

func (e *HookError) Error() string { return fmt.Sprintf("the %s hook failed:\n%s", e.Hook, e.Output) }

// Hooks finds those of a checkout: in their folder, and in git's configuration.
func (r Repo) Hooks(ctx context.Context) (Hooks, error) {
	// A relative core.hooksPath, as husky sets, names an ignored folder that only the user's checkout has.
	folder, err1 := r.asUser().line(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	configured, err2 := r.asUser().optional(ctx, "config", "--get-regexp", `^hook\..*\.event$`)
	h := Hooks{folder: folder}
	for _, hook := range []string{PreCommit, PrepareMsg, CommitMsg, PostCommit} {
		if exists(filepath.Join(folder, hook)) || strings.Contains(configured+"\n", " "+hook+"\n") {
			h.present = append(h.present, hook)
		}
	}
	return h, errors.Join(err1, err2)
}

// Has reports whether there is any of these hooks.
func (h Hooks) Has(hooks ...string) bool {
	return slices.ContainsFunc(hooks, func(hook string) bool { return slices.Contains(h.present, hook) })
}

// In returns the hooks as they run in a worktree that has a change staged on top of tip.
func (h Hooks) In(room Repo, tip Tip, sandbox Sandbox) Hooks {
	h.room, h.tip, h.sandbox = room, tip, sandbox
	return h
}

// Check runs the pre-commit hook, and returns the staged tree as that leaves it, or a *HookError.
func (h Hooks) Check(ctx context.Context, tree string) (string, error) {
	before := h.room.IndexStamp()
	if err := h.Run(ctx, PreCommit); err != nil || h.room.IndexStamp() == before {
		return tree, err
	}
	return h.room.writeTree(ctx)
}

// Message runs the hooks that may edit or refuse a commit's message.
func (h Hooks) Message(ctx context.Context, message string) (string, error) {
	file := filepath.Join(h.room.GitDir, messageFile)
	if err := os.WriteFile(file, []byte(strings.TrimSpace(message)+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := h.Run(ctx, PrepareMsg, file, "message"); err != nil {
		return "", err
	}
	if err := h.Run(ctx, CommitMsg, file); err != nil {
		return "", err
	}
	edited, err := os.ReadFile(file)
	return string(edited), err
}

// Run runs one hook, if it is there.
func (h Hooks) Run(ctx context.Context, hook string, args ...string) error {
	if !h.Has(hook) {
		return nil
	}
	var output bytes.Buffer
	argv := append([]string{"git", "-c", "core.hooksPath=" + h.folder, "hook", "run", "--ignore-missing", hook, "--"}, args...)
	err := h.start(ctx, proc.Cmd{Argv: argv, Dir: h.room.Root, Stderr: &output})
	if _, failed := errors.AsType[*proc.ExitError](err); !failed {
		return err
	}
	// A formatter that fails has often left its fix behind, which is the best account of what it wants.
	if fixes, _ := h.room.run(ctx, "", "diff-files", "-p"); fixes != "" {
		output.WriteString("\nThe hook made these changes, in a scratch copy:\n" + fixes)
	}
	return &HookError{hook, strings.ReplaceAll(output.String(), h.room.Root+string(filepath.Separator), "")}
}
