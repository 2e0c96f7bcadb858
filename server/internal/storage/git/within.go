package git

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/realpath"
)

// Locate finds the checkout of this same repository that dir is in, and refuses a folder of any other.
func (p Place) Locate(ctx context.Context, dir string, env proc.Env) (Place, error) {
	found, err := locateAgain(ctx, dir, env)
	if err != nil || found.CommonDir == p.CommonDir {
		return found, err
	}
	if below, err := filepath.Rel(p.Root, found.Root); p.Private && found.Private && err == nil && filepath.IsLocal(below) {
		return p, nil
	}
	return Place{}, ext.Errorf(ext.Invalid, "%s is not part of the repository at %s; run Lanehand from there", dir, p.Root)
}

// located has what git has said of the checkouts asked about, by the stamp of their .git.
var located sync.Map

// locateAgain spares a git process for as long as the nearest .git above dir is the one that git found before.
func locateAgain(ctx context.Context, dir string, env proc.Env) (Place, error) {
	root, mark := nearestGit(dir)
	if known, ok := located.Load(mark); ok {
		if _, err := os.Stat(filepath.Join(known.(Place).GitDir, "HEAD")); err == nil {
			return known.(Place), nil
		}
	}
	found, err := Locate(ctx, dir, env)
	if err == nil && !found.Private && found.Root == root {
		located.Store(mark, found)
	}
	return found, err
}

// nearestGit returns the folder that has it, and a text that changes when it leads elsewhere.
func nearestGit(dir string) (root, mark string) {
	root, err := realpath.Existing(dir)
	for ; err == nil && root != filepath.Dir(root) && filepath.Base(root) != ".git"; root = filepath.Dir(root) {
		if info, missing := os.Lstat(filepath.Join(root, ".git")); missing == nil && info.IsDir() {
			return root, root
		} else if missing == nil {
			return root, root + "\x00" + stamp(info)
		}
	}
	return "", ""
}

// Nested returns the repository whose top is a folder of the checkout, and false if that is none.
func (r Repo) Nested(ctx context.Context, folder string) (Repo, bool) {
	root := filepath.Join(r.Root, folder)
	place, err := locateAgain(ctx, root, r.env.Without("GIT_OBJECT_DIRECTORY"))
	return Visit(place, r.env), err == nil && !place.Private && place.Root == root
}
