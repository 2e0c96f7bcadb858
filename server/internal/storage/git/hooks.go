package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Hooks runs the user's commit hooks in a scratch worktree, where nothing that they stash, format or add is the user's.
type Hooks struct {
	// room is the worktree. Its Root is "" when there are no hooks to run.
	room    Repo
	folder  string
	present []string
}

// HookError reports a hook that refused a commit.
type HookError struct{ Hook, Output string }

func (e *HookError) Error() string { return fmt.Sprintf("the %s hook failed:\n%s", e.Hook, e.Output) }

// Hooks prepares to commit a tree on top of tip. The caller closes the result.
func (r Repo) Hooks(ctx context.Context, tip Tip, tree string) (*Hooks, error) {
	// A relative core.hooksPath, as husky sets, names an ignored folder that only the user's checkout has.
	folder, err := r.asUser().line(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	h := &Hooks{folder: folder}
	h.present = slices.DeleteFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, func(hook string) bool {
		_, missing := os.Stat(filepath.Join(folder, hook))
		return missing != nil
	})
	if err != nil || len(h.present) == 0 {
		return h, err
	}
	if err := h.open(ctx, r, tip, tree); err != nil {
		h.Close()
		return nil, fmt.Errorf("cannot set up a worktree for the commit hooks: %w", err)
	}
	return h, nil
}

func (h *Hooks) has(hook string) bool {
	return slices.Contains(h.present, hook)
}

// Tools take a path that has a .git in it for none of their business, so hooks run outside the git directory.
func (r Repo) hookRoom() string {
	return filepath.Join(userdir.Data(r.env), "hooks", shortHash(r.CommonDir))
}

func (h *Hooks) open(ctx context.Context, r Repo, tip Tip, tree string) error {
	if err := os.MkdirAll(r.hookRoom(), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(r.hookRoom(), "commit")
	if err != nil {
		return err
	}
	h.room.Root = dir
	start, err := r.wrap(ctx, tree)
	if err != nil {
		return err
	}
	if _, err := r.configured("core.sparseCheckout=false").run(ctx, "", "worktree", "add", "-q", "--detach", dir, start); err != nil {
		return err
	}
	place, err := Locate(ctx, dir, r.env)
	if err != nil {
		return err
	}
	h.room = Open(place, r.env)
	// Hooks see the change as staged on its branch, whose name some of them check.
	args := []string{"symbolic-ref", "HEAD", tip.Ref}
	if tip.Branch() == "" {
		args = []string{"update-ref", "HEAD", tip.Commit}
	}
	if _, err := h.room.run(ctx, "", args...); err != nil {
		return err
	}
	return r.lendDependencies(ctx, dir)
}

// lendDependencies links installed packages into the worktree, since hooks run the project's own linters.
func (r Repo) lendDependencies(ctx context.Context, to string) error {
	ignored, err := r.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, folder := range ignored {
		if !slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, path.Base(folder)) && !strings.HasSuffix(folder, ".husky/_/") {
			continue
		}
		// A real folder of links stays ignored under a pattern such as "node_modules/"; a link to the folder would not.
		items, _ := os.ReadDir(filepath.Join(r.Root, folder))
		if os.MkdirAll(filepath.Join(to, folder), 0o700) == nil {
			for _, item := range items {
				_ = os.Symlink(filepath.Join(r.Root, folder, item.Name()), filepath.Join(to, folder, item.Name()))
			}
		}
	}
	return err
}

// Check runs the pre-commit hook, and returns the tree as that leaves it, or a *HookError.
func (h *Hooks) Check(ctx context.Context, tree string) (string, error) {
	if err := h.run(ctx, "pre-commit"); err != nil || !h.has("pre-commit") {
		return tree, err
	}
	return h.room.line(ctx, "", "write-tree")
}

// Message runs the hooks that may edit or refuse a commit's message.
func (h *Hooks) Message(ctx context.Context, message string) (string, error) {
	if h.room.Root == "" {
		return message, nil
	}
	file := filepath.Join(h.room.GitDir, messageFile)
	if err := os.WriteFile(file, []byte(strings.TrimSpace(message)+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := h.run(ctx, "prepare-commit-msg", file, "message"); err != nil {
		return "", err
	}
	if err := h.run(ctx, "commit-msg", file); err != nil {
		return "", err
	}
	edited, err := os.ReadFile(file)
	return string(edited), err
}

// After runs the hook that follows a commit.
func (h *Hooks) After(ctx context.Context) error { return h.run(ctx, "post-commit") }

func (h *Hooks) run(ctx context.Context, hook string, args ...string) error {
	if !h.has(hook) {
		return nil
	}
	var output bytes.Buffer
	cmd, takeBack, err := h.confine(ctx, proc.Cmd{
		Argv: append([]string{"git", "-c", "core.hooksPath=" + h.folder, "hook", "run", "--ignore-missing", hook, "--"}, args...),
		Dir:  h.room.Root, Env: h.room.env.With("GIT_EDITOR=:", "GIT_INDEX_FILE="+filepath.Join(h.room.GitDir, "index")),
		Stderr: &output,
	})
	if err != nil {
		return err
	}
	process, err := proc.Start(cmd)
	if err == nil {
		err = process.Wait(ctx)
	}
	if err := takeBack(); err != nil {
		return err
	}
	if _, failed := errors.AsType[*proc.ExitError](err); !failed {
		return err
	}
	// A formatter that fails has often left its fix behind, which is the best account of what it wants.
	if fixes, _ := h.room.run(ctx, "", "diff-files", "-p"); fixes != "" {
		output.WriteString("\nThe hook made these changes, in a scratch copy:\n" + fixes)
	}
	return &HookError{hook, strings.ReplaceAll(output.String(), h.room.Root+string(filepath.Separator), "")}
}

// Close removes the worktree.
func (h *Hooks) Close() {
	if h.room.Root != "" {
		_ = os.RemoveAll(h.room.Root)
		_ = os.RemoveAll(h.room.GitDir)
	}
}

// Sweep removes the scratch folders and worktrees that a crash left. No other work may be under way.
func (r Repo) Sweep() error {
	err := errors.Join(os.RemoveAll(r.scratchDir()), os.RemoveAll(r.hookRoom()))
	worktrees, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, worktree := range worktrees {
		gitDir := filepath.Join(r.CommonDir, "worktrees", worktree.Name())
		if root, _ := os.ReadFile(filepath.Join(gitDir, "gitdir")); r.isHookRoom(string(root)) {
			err = errors.Join(err, os.RemoveAll(gitDir))
		}
	}
	return err
}

// isHookRoom goes by the end of the room's path, since git spells the start with links resolved.
func (r Repo) isHookRoom(dir string) bool {
	return strings.Contains(filepath.ToSlash(dir), "/lanehand/hooks/"+shortHash(r.CommonDir)+"/")
}
