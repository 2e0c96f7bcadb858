package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/atomicfile"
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

// WorktreeDir returns the git directory that the repository keeps for a worktree, or "". It goes by the repository's
// own records, since an agent can change the link in the worktree, and so does `git worktree repair` in a copy.
func (p Place) WorktreeDir(root string) string {
	for _, gitDir := range p.gitDirs()[1:] {
		back, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		link := strings.TrimSpace(string(back))
		if !filepath.IsAbs(link) {
			link = filepath.Join(gitDir, link)
		}
		if filepath.Clean(link) == filepath.Join(root, ".git") {
			return gitDir
		}
	}
	return ""
}

// Link has a worktree and its git directory lead to each other, unless they do.
func Link(root, gitDir string) (err error) {
	for file, text := range map[string]string{
		filepath.Join(root, ".git"):     "gitdir: " + filepath.ToSlash(gitDir) + "\n",
		filepath.Join(gitDir, "gitdir"): filepath.ToSlash(root) + "/.git\n",
	} {
		if old, _ := os.ReadFile(file); string(old) != text {
			err = errors.Join(err, atomicfile.Write(file, []byte(text), 0o644))
		}
	}
	return err
}
