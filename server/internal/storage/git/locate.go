package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Place says where a folder's checkout and repository are.
type Place struct {
	// Root is the top of the checkout.
	Root string
	// GitDir is the checkout's own git directory, and CommonDir the one that all its worktrees share.
	GitDir, CommonDir string
	// Private is true for a folder that is no repository. Its git directory is ours, in the user's data folder, and may not exist yet.
	Private bool
}

// StateDir holds the repository's database, lock and log.
func (p Place) StateDir() string { return filepath.Join(p.CommonDir, "lanehand") }

// Locate finds the place of dir. It writes nothing.
func Locate(ctx context.Context, dir string, env proc.Env) (Place, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Place{}, err
	}
	out, err := proc.Output(ctx, proc.Cmd{
		Argv: []string{"git", "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"},
		Dir:  dir, Env: env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR").With("LC_ALL=C"),
	})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.Contains(exit.Stderr, "not a git repository (or any") {
		return privatePlace(dir, env), nil
	}
	if err != nil {
		return Place{}, fmt.Errorf("cannot find the repository of %s: %w", dir, err)
	}
	paths := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(paths) != 3 {
		return Place{}, fmt.Errorf("cannot find the repository of %s: Lanehand needs git 2.38 or later, and a path without line breaks", dir)
	}
	return Place{Root: filepath.Clean(paths[0]), GitDir: filepath.Clean(paths[1]), CommonDir: filepath.Clean(paths[2])}, nil
}

// privatePlace is that of the nearest folder above dir that has been used, short of the home folder, or else dir's own.
func privatePlace(dir string, env proc.Env) Place {
	of := func(root string) Place {
		gitDir := filepath.Join(userdir.Data(env), "folders", fmt.Sprintf("%.12x", sha256.Sum256([]byte(root))))
		return Place{Root: root, GitDir: gitDir, CommonDir: gitDir, Private: true}
	}
	for above := dir; above != filepath.Dir(above) && above != userdir.Home(env); above = filepath.Dir(above) {
		if _, err := os.Stat(of(above).GitDir); err == nil {
			return of(above)
		}
	}
	return of(dir)
}
