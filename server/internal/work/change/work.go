package change

import (
	"cmp"
	"context"
	"slices"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

// Work is a change as it is at one moment.
type Work struct {
	// It lies between the commit Base and the commit Head, whose tree is Tree. Where there is no commit to build on,
	// they are "", and Files has only names.
	Base, Head, Tree string
	Files            []git.LineChanges
	// Beside is the rest of it, which no commit holds.
	Beside []review.Beside
	// Blind says what the place that holds it lacks, so that tests there may go otherwise than in the user's checkout.
	Blind string
	// Epoch and mark are those of the review which holds it.
	Epoch string
	mark  string
}

// Paths lists all the files that it changes.
func (w Work) Paths() (paths []string) {
	for _, file := range w.Files {
		paths = append(paths, file.Path)
	}
	for _, change := range w.Beside {
		paths = append(paths, change.Path)
	}
	return paths
}

// Version differs whenever tests could come out otherwise. It is "" if that cannot be told.
func (w Work) Version() string {
	if w.Tree == "" {
		return ""
	}
	return w.Tree + evidence.NestedKey(w.Beside)
}

// InPlace reports whether the work was read from a review, rather than sealed in a task's worktree.
func (w Work) InPlace() bool { return w.mark != "" }

// WorkOf returns what committing a session's review would give.
func (m *Manager) WorkOf(ctx context.Context, session string) (Work, error) {
	return m.workOf(ctx, Ref{ID: session, Source: reviews.Turns})
}

func (m *Manager) workOf(ctx context.Context, ref Ref) (work Work, err error) {
	var c *change
	err = m.withChange(ctx, ref, func(found *change) error {
		c, work.Epoch, work.mark = found, found.Epoch, found.Mark
		return nil
	})
	if err != nil || len(c.files) == 0 {
		return work, err
	}
	work.Beside = c.beside()
	var offer Proposal
	switch {
	case c.Source == reviews.Offer:
		offer = Proposal{Tip: git.Tip{Commit: c.Desk.Base}, Paths: c.ownPaths()}
		offer.Tree, err = c.reviewed(ctx)
		offer.Tree = cmp.Or(offer.Tree, c.Desk.Head+"^{tree}")
	case c.at.Git.Private:
		offer.Paths = slices.DeleteFunc(c.ownPaths(), func(path string) bool { return !c.files[path].Live() })
	default:
		offer, _, err = c.propose(ctx)
	}
	if err != nil || offer.Tip.Commit == "" || len(offer.Paths)+len(work.Beside) == 0 {
		for _, path := range offer.Paths {
			work.Files = append(work.Files, git.LineChanges{Path: path})
		}
		return work, err
	}
	repo := c.at.Repo(ctx)
	work.Base, work.Tree = offer.Tip.Commit, cmp.Or(offer.Tree, offer.Tip.Commit+"^{tree}")
	if work.Head, err = repo.Note(ctx, work.Tree, work.Base, "Changes by "+ref.ID); err != nil {
		return work, err
	}
	work.Files, err = repo.Lines(ctx, work.Base, work.Head)
	return work, err
}
