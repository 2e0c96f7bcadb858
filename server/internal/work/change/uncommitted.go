package change

import (
	"context"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// Start opens a review: of a session's own changes if the user asks from one that has some, or else of all that is uncommitted.
func (m *Manager) Start(ctx context.Context, request ext.NewReview) (ext.ReviewSummary, error) {
	caller := ext.CallerOf(ctx)
	if caller.Role != ext.RoleUser {
		summary, err := m.startUncommitted(ctx, caller.Session, caller.Dir)
		if err == nil {
			ext.Reveal.Publish(m.Events, ext.Target{Review: summary.ID})
		}
		return summary, err
	}
	if request.Session == "" {
		return m.startUncommitted(ctx, "", caller.Dir)
	}
	ref, err := m.Resolve(request.Session)
	if err != nil {
		return ext.ReviewSummary{}, err
	}
	c, err := m.read(ctx, ref)
	if err != nil {
		return ext.ReviewSummary{}, err
	}
	if summary := m.summary(c); summary.Pending+summary.Accepted > 0 {
		return summary, nil
	}
	return m.startUncommitted(ctx, ref.ID, c.Dir)
}

func (m *Manager) startUncommitted(ctx context.Context, session, dir string) (summary ext.ReviewSummary, err error) {
	at, err := m.Checkouts.At(ctx, dir)
	if err != nil {
		return summary, err
	}
	if err := at.NeedRepository("reviewing what is uncommitted"); err != nil {
		return summary, err
	}
	defer at.Hold()()
	// A checkout has only one such review, since two would be of the same lines.
	ref := Ref{Source: reviews.Uncommitted}
	for _, c := range m.all() {
		if c.Source == ref.Source && c.Root == at.Root {
			ref.ID = c.ID
		}
	}
	c, err := m.find(ref, at)
	if err != nil {
		return summary, err
	}
	draft := c.draft()
	draft.Title, draft.Session, draft.Dir = "Uncommitted changes", session, dir
	if err := m.rescan(ctx, draft); err != nil {
		return summary, err
	}
	if len(draft.files)+len(draft.Skipped) == 0 {
		return summary, ext.Errorf(ext.NotFound, "there is nothing to review: everything in %s is committed", at.Root)
	}
	if draft.ID == "" {
		err = m.Store.Update(ctx, "review/new", func(tx *store.Tx) (err error) {
			draft.ID, err = tx.NextID("R")
			return err
		})
	}
	if err == nil {
		err = m.save(ctx, "review/start", draft)
	}
	return m.summary(draft), err
}

// followUncommitted leaves a finished review empty until it is started again.
func (m *Manager) followUncommitted(ctx context.Context, draft *change) error {
	if len(draft.files) == 0 {
		return nil
	}
	draft.leaveOutLarge(draft.paths()...)
	if err := m.rescan(ctx, draft); err != nil {
		return err
	}
	return m.save(ctx, "review/refresh", draft)
}

// rescan makes a draft hold all that differs from HEAD.
func (m *Manager) rescan(ctx context.Context, draft *change) error {
	at, repo := draft.at, draft.at.Repo(ctx)
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if len(draft.files) > 0 {
		committed, err := repo.Diff(ctx, draft.Head, head)
		if err != nil {
			return err
		}
		for _, path := range committed.Paths() {
			draft.drop(path)
		}
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return err
	}
	draft.Head, draft.Skipped = head, nil
	draft.Hunks.Round = max(draft.Hunks.Round, 1)
	var added []string
	for _, changed := range status {
		if _, skip := git.Inspect(at.Root, changed.Path); skip.Reason != "" {
			draft.skip(strings.TrimSuffix(changed.Path, "/"), skip)
		} else if draft.files[changed.Path] == nil {
			added = append(added, changed.Path)
		}
	}
	now, err := at.ReadAll(slices.Concat(added, draft.paths()))
	if err != nil {
		return err
	}
	entries, err := repo.TreeEntries(ctx, head, added)
	if err != nil {
		return err
	}
	committed, err := at.Forms(ctx, entries)
	if err != nil {
		return err
	}
	for _, path := range draft.paths() {
		m.see(draft, path, now[path])
	}
	for _, path := range added {
		draft.edit(path, review.Agent, committed.Like(path, now[path]), now[path])
	}
	inSubmodules, err := at.UncommittedInSubmodules(ctx)
	if err != nil {
		return err
	}
	draft.followNested(inSubmodules)
	// Only a new path that HEAD lacks, beside one that is gone, can be a rename.
	if len(entries) == len(added) || !slices.ContainsFunc(status, func(f ext.ChangedFile) bool { return strings.Contains(f.Code, "D") }) {
		return nil
	}
	all, err := repo.Uncommitted(ctx)
	if err != nil {
		return err
	}
	difference, err := repo.Diff(ctx, head, all.Tree)
	draft.noteRenames(difference.Renamed)
	return err
}

// followNested gives a draft the uncommitted changes in submodules, and drops those that have been committed there.
func (c *change) followNested(changes []review.Beside) {
	uncommitted := map[string]bool{}
	for _, change := range changes {
		uncommitted[change.Path] = true
		if c.files[change.Path] == nil {
			c.edit(change.Path, review.Agent, change.Before, change.After)
			c.keepOutside(change.Path, change.Outside)
		}
	}
	for _, change := range c.beside() {
		if !uncommitted[change.Path] {
			c.drop(change.Path)
		}
	}
}
