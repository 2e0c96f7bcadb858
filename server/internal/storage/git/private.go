package git

import (
	"context"
	"os"
	"path/filepath"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Init creates the private git directory of a folder that is no repository, if it is not there.
func (r Repo) Init(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(r.GitDir, "info", "exclude")); err == nil || !r.Private {
		return nil
	}
	if err := r.initBare(ctx, r.GitDir); err != nil {
		return err
	}
	// Such a folder seldom has a .gitignore, and may even hold our own data.
	rules := "node_modules/\n.venv/\n__pycache__/\n"
	if inside, err := filepath.Rel(r.Root, userdir.Data(r.env)); err == nil && filepath.IsLocal(inside) {
		rules += "/" + filepath.ToSlash(inside) + "/\n"
	}
	return writeFile(r.GitDir, "info/exclude", review.Content{Data: rules})
}

func (r Repo) initBare(ctx context.Context, dir string, options ...string) error {
	r.env = r.env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY")
	_, err := r.run(ctx, "", append([]string{"init", "-q", "--bare", "--template=", dir}, options...)...)
	return err
}

// NewRepository makes a folder a repository, with all its files committed.
func NewRepository(ctx context.Context, dir string, env proc.Env) error {
	r := Visit(Place{Root: dir}, env).configured("user.name=Lanehand", "user.email=lanehand@localhost", "commit.gpgSign=false")
	for _, args := range [][]string{{"init", "-q", "--template="}, {"add", "--force", "."}, {"commit", "-q", "-m", "Start"}} {
		if _, err := r.run(ctx, "", args...); err != nil {
			return err
		}
	}
	return nil
}
