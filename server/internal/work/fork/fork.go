// Package fork starts conversations beside others: from a point of an earlier one, or in a worktree of their own.
package fork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/work/landing"
)

// Forker has no state of its own.
type Forker struct{ *landing.Lander }

// Fork starts a session from a point of another, which stays as it is.
func (f Forker) Fork(ctx context.Context, s *session.Session, want ext.Fork) (done ext.Rewound, err error) {
	mode := cmp.Or(want.Mode, s.Mode())
	if err := session.CheckMode(mode); err != nil {
		return done, err
	}
	if err := s.Freeze(ctx, ext.CanFork); err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.Thaw(context.WithoutCancel(ctx))) }()
	cut, err := s.Cut(want.Turn)
	if err != nil {
		return done, err
	}
	room, where, err := f.placeFor(ctx, s.View(), cut, mode)
	if err != nil {
		return done, err
	}
	fork, err := s.Fork(ctx, cut, room, mode)
	if err != nil {
		return done, err
	}
	text := fmt.Sprintf("%s is a fork of %s. %s %s", fork.ID(), s.ID(), where, cut.Memory())
	fork.Tell(ext.Notice{Level: ext.LevelInfo, Text: text})
	return ext.Rewound{Session: fork.ID(), Dir: fork.Scope().Dir, Text: text, Prompt: cut.Prompt.Text}, nil
}

// placeFor gives a fork that will write a worktree, with the files as they were at the cut. It also says where the fork works.
func (f Forker) placeFor(ctx context.Context, from ext.Session, cut session.Cut, mode ext.Mode) (room session.Room, where string, err error) {
	if mode.ReadOnly() {
		room.Session, err = f.Sessions.NextID(ctx)
		return room, "It only reads, so it sees the same files, as they are now.", err
	}
	turns, err := f.Changes.TurnsAround(ctx, from, cut)
	if err == nil {
		room, err = f.makeRoom(ctx, from.Dir, mode)
	}
	if err != nil {
		return room, "", fmt.Errorf("%w. A fork with --mode plan needs no worktree", err)
	}
	where = fmt.Sprintf("It works in %s, on the branch %s, with a copy of your files as of that point.", room.Root, room.Branch)
	return room, where, f.Changes.Fork(ctx, from, room, turns)
}

// NewApart creates a conversation in a worktree of its own.
func (f Forker) NewApart(ctx context.Context, want ext.NewSession) (*session.Session, error) {
	dir, err := f.Sessions.Vet(ctx, want)
	if err != nil {
		return nil, err
	}
	room, err := f.makeRoom(ctx, dir, cmp.Or(want.Mode, session.DefaultMode))
	if err != nil {
		return nil, err
	}
	s, err := f.Sessions.NewIn(ctx, room, want)
	if err == nil {
		text := fmt.Sprintf("%s works in %s, on the branch %s. Your uncommitted work is not included.", s.ID(), room.Root, room.Branch)
		s.Tell(ext.Notice{Level: ext.LevelInfo, Text: text})
	}
	return s, err
}

// makeRoom makes a worktree on a new branch, at the last commit of a folder's checkout.
func (f Forker) makeRoom(ctx context.Context, dir string, mode ext.Mode) (room session.Room, err error) {
	at, err := f.Checkouts.At(ctx, dir)
	if err != nil {
		return room, err
	}
	if err := at.NeedRepository("a worktree"); err != nil {
		return room, err
	}
	tip, err := at.Repo(ctx).Head(ctx)
	if err != nil || tip.Commit == "" {
		return room, cmp.Or(err, ext.Errorf(ext.Invalid, "a worktree needs a commit to start from, and %s has none", at.Root))
	}
	space, err := f.Spaces.At(ctx, dir, ext.CallerOf(ctx).Env, workspace.Agent(mode))
	if err != nil {
		return room, err
	}
	if room.Session, err = f.Sessions.NextID(ctx); err != nil {
		return room, err
	}
	name := strings.ToLower(room.Session)
	err = space.Visit(ctx, worktree.Scratch+name, worktree.Contents{Base: tip.Commit, Head: tip.Commit}, func(tree *workspace.Worktree) error {
		repo, err := tree.Repo()
		if err != nil {
			return err
		}
		room.Scope = tree.Scope
		room.Branch, err = repo.StartBranch(ctx, "lanehand-"+name, tip.Commit)
		return err
	})
	return room, err
}
