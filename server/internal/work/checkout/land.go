package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

// Landing is work done elsewhere that is to become one commit on a branch.
type Landing struct {
	// Branch is the short name.
	Branch string
	// Base and Result are commits or trees, as git stores files. What differs between them is the work.
	Base, Result string
	Message      string
	// Task is whose work it is, for the gate.
	Task string
	// Hooked agrees to the Tree of a *HookChanges.
	Hooked string
	// Before, if set, is told of the commit just before the branch moves, and may refuse it. The manager's lock is held.
	Before func(ctx context.Context, commit string) error
}

// Landed is the commit that a landing made. It is empty if the branch had all of the work already.
type Landed struct{ Commit, Undo string }

// Overlap reports files in which the work and something else changed the same lines.
type Overlap struct {
	Paths []string
	// Uncommitted is true for the user's own edits, and false for commits on the branch.
	Uncommitted bool
}

func (o *Overlap) Error() string {
	if o.Uncommitted {
		return fmt.Sprintf("nothing was changed: the work overlaps your uncommitted edits to %s; commit them or take them back, and try again", listed(o.Paths))
	}
	return fmt.Sprintf("nothing was changed: the work conflicts with newer commits in %s", listed(o.Paths))
}

// Land merges the work with a branch off to the side. It then moves the branch, and the index and files of the checkout
// that is on it, together or not at all. It fails with an *Overlap, a *HookChanges or a *git.HookError where those apply.
func (m *Manager) Land(ctx context.Context, landing Landing) (landed Landed, err error) {
	offer, err := m.merge(ctx, landing)
	if err != nil || len(offer.paths) == 0 {
		return landed, err
	}
	offer.message, offer.hooked = landing.Message, landing.Hooked
	err = m.commit(ctx, offer, func(made commit) error {
		if m.Gate != nil {
			gate := Gate{Review: landing.Task, Session: ext.CallerOf(ctx).Session, Root: offer.site.Root, Parent: offer.tip.Commit, Commit: made.id, Paths: offer.paths}
			if err := m.Gate(ctx, gate); err != nil {
				return err
			}
		}
		defer m.lock()()
		undo, err := m.land(ctx, landing, offer.tip, made)
		if err == nil {
			landed = Landed{made.id, undo}
		}
		return err
	})
	return landed, err
}

func (m *Manager) land(ctx context.Context, landing Landing, tip git.Tip, made commit) (undo string, err error) {
	p, err := m.planLanding(ctx, tip, made)
	if err == nil && landing.Before != nil {
		err = landing.Before(ctx, made.id)
	}
	if err != nil {
		return "", err
	}
	err = m.take(ctx, p)
	return p.ID, err
}

// holder returns the checkout that is on a branch. If none is, it returns any, and false.
func (m *Manager) holder(ctx context.Context, ref string) (*site, bool, error) {
	s, err := m.site(ctx, m.Place.Root)
	if err != nil {
		return nil, false, err
	}
	if err := s.needRepository("landing"); err != nil {
		return nil, false, err
	}
	repo, held, err := s.repo(ctx).Holder(ctx, ref)
	if err != nil || !held {
		return s, false, err
	}
	if err := atRest(repo); err != nil {
		return nil, false, err
	}
	s, err = m.site(ctx, repo.Root)
	return s, true, err
}

func (m *Manager) merge(ctx context.Context, landing Landing) (offer proposal, err error) {
	ref := "refs/heads/" + landing.Branch
	s, _, err := m.holder(ctx, ref)
	if err != nil {
		return offer, err
	}
	repo := s.repo(ctx)
	tip, err := repo.Resolve(ctx, ref)
	if err != nil || tip == "" {
		return offer, cmp.Or(err, ext.Errorf(ext.NotFound, "there is no branch %s to land on; make it again with `git branch %[1]s`, or finish with --no-commit to get the work in your files", landing.Branch))
	}
	work, err := repo.Diff(ctx, landing.Base, landing.Result)
	if err != nil {
		return offer, err
	}
	before, err1 := repo.Read(ctx, work.Old)
	after, err2 := repo.Read(ctx, work.New)
	committed, err3 := repo.ReadTree(ctx, tip, work.Paths())
	if err := errors.Join(err1, err2, err3); err != nil {
		return offer, err
	}
	var moves []move
	for _, path := range work.Paths() {
		moves = append(moves, move{path, before[path], after[path]})
	}
	merged, overlaps := carry(moves, committed)
	if len(overlaps) > 0 {
		return offer, &Overlap{Paths: overlaps}
	}
	edits := git.Files{}
	for _, mv := range merged {
		edits[mv.path] = mv.after
	}
	return newProposal(ctx, s, git.Tip{Ref: ref, Commit: tip}, edits)
}

func (m *Manager) planLanding(ctx context.Context, tip git.Tip, made commit) (*plan, error) {
	s, held, err := m.holder(ctx, tip.Ref)
	if err != nil {
		return nil, err
	}
	p := &plan{step: step{Kind: ext.UndoLanding, Title: "Land " + made.subject(), Ref: &refMove{tip.Ref, tip.Commit, made.id}}, site: s}
	if !held {
		return p, nil
	}
	if err := stillAt(ctx, s.repo(ctx), tip); err != nil {
		return nil, err
	}
	overlaps, err := p.addFiles(ctx, tip.Commit, made.id)
	if err == nil && len(overlaps) == 0 {
		overlaps, err = p.addIndex(ctx)
	}
	if len(overlaps) > 0 {
		return nil, &Overlap{Paths: overlaps, Uncommitted: true}
	}
	return p, err
}
