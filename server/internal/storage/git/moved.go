package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/proc"
)

// Main returns the repository's main checkout, which outlasts its worktrees. Where there is none it returns p.
func (p Place) Main(ctx context.Context, env proc.Env) Place {
	if p.GitDir != p.CommonDir {
		if main, err := p.Locate(ctx, filepath.Dir(p.CommonDir), env); err == nil {
			return main
		}
	}
	return p
}

// DropShadows deletes the private index of every checkout, each of which names the repository by its path.
func (r Repo) DropShadows() error {
	err := os.RemoveAll(Repo{Place: Place{GitDir: r.CommonDir}}.shadowDir())
	worktrees, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, worktree := range worktrees {
		r.GitDir = filepath.Join(r.CommonDir, "worktrees", worktree.Name())
		err = errors.Join(err, os.RemoveAll(r.shadowDir()))
	}
	return err
}

// Reclaim moves a worktree that has lost its repository, if this is that repository in a new place. It does not run
// `git worktree repair`, which in a copy of a repository takes all of the original's worktrees.
func (p Place) Reclaim(from, to string) (moved bool, err error) {
	link, _ := os.ReadFile(filepath.Join(from, ".git"))
	old := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	gitDir := filepath.Join(p.CommonDir, "worktrees", filepath.Base(old))
	back, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	if _, lost := os.Stat(old); lost == nil || filepath.Clean(strings.TrimSpace(string(back))) != filepath.Join(from, ".git") {
		return false, nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to)); err != nil {
		return false, err
	}
	return true, errors.Join(
		os.WriteFile(filepath.Join(to, ".git"), []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o644),
		os.WriteFile(filepath.Join(gitDir, "gitdir"), []byte(filepath.ToSlash(to)+"/.git\n"), 0o644))
}
