package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/realpath"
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
	dir, err := realpath.Existing(dir)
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
		_, err := Version(ctx, env)
		return Place{}, cmp.Or(err, fmt.Errorf("cannot find the repository of %q: its path has a line break", dir))
	}
	return Place{Root: realpath.Of(paths[0]), GitDir: realpath.Of(paths[1]), CommonDir: realpath.Of(paths[2])}, nil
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
