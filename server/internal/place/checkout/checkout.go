// Package checkout reads and writes the exact bytes of a folder of working files, and has the lock on each such folder.
package checkout

import (
	"context"
	"path/filepath"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

// Checkout is the user's checkout, or a desk: a plain folder with the changed files of a task in review.
type Checkout struct {
	Root string
	// Git is where git runs for it. For a desk, that is the main checkout.
	Git git.Place
	// Modes is false where the file system has no executable bit.
	Modes bool
	Lock
}

// Repo runs git for the checkout, with the identity and the settings of the caller in ctx.
func (c *Checkout) Repo(ctx context.Context) git.Repo { return git.Open(c.Git, ext.CallerOf(ctx).Env) }

// NeedRepository refuses a folder that is in none.
func (c *Checkout) NeedRepository(to string) error {
	if c.Git.Private {
		return ext.Errorf(ext.Invalid, "%s needs a git repository, and %s is not in one; `git init` makes one", to, c.Root)
	}
	return nil
}

// Set has one Checkout for each of a repository's.
type Set struct {
	Main git.Place
	// known are by every folder that has been asked about.
	known sync.Map
}

// Desks is the folder that holds the desks.
func (s *Set) Desks() string { return filepath.Join(s.Main.StateDir(), "desks") }

// Known returns the checkout that a folder is in, if At has been asked about that folder.
func (s *Set) Known(dir string) *Checkout {
	known, _ := s.known.Load(dir)
	c, _ := known.(*Checkout)
	return c
}

// At finds the checkout that a folder is in.
func (s *Set) At(ctx context.Context, dir string) (c *Checkout, err error) {
	if c := s.Known(dir); c != nil {
		return c, nil
	}
	if filepath.Dir(dir) == s.Desks() {
		main, err := s.At(ctx, s.Main.Root)
		if err != nil {
			return nil, err
		}
		c = &Checkout{Root: dir, Git: main.Git, Modes: main.Modes}
	} else if c, err = s.locate(ctx, dir); err != nil {
		return nil, err
	}
	first, _ := s.known.LoadOrStore(c.Root, c)
	s.known.Store(dir, first)
	return first.(*Checkout), nil
}

func (s *Set) locate(ctx context.Context, dir string) (*Checkout, error) {
	place, err := s.Main.Locate(ctx, dir, ext.CallerOf(ctx).Env)
	if err != nil {
		return nil, err
	}
	c := &Checkout{Root: place.Root, Git: place}
	c.Modes, err = c.Repo(ctx).TracksModes(ctx)
	return c, err
}

// Holder returns the checkout that is on a branch. If none is, it returns the main one, and false.
func (s *Set) Holder(ctx context.Context, ref string) (c *Checkout, held bool, err error) {
	repo, held, err := git.Open(s.Main, ext.CallerOf(ctx).Env).Holder(ctx, ref)
	if err == nil && held {
		err = repo.AtRest(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	c, err = s.At(ctx, repo.Root)
	return c, held, err
}
