package checkout

import (
	"context"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Start opens a review: of a session's own changes if the user asks from one that has some, or else of all that is uncommitted.
func (m *Manager) Start(ctx context.Context, request ext.NewReview) (summary ext.ReviewSummary, err error) {
	caller := ext.CallerOf(ctx)
	session, dir := strings.ToUpper(request.Session), caller.Dir
	if caller.Role != ext.RoleUser {
		session = caller.Session
	} else if session != "" {
		err = m.withChange(ctx, session, func(c *change) error {
			summary, dir = m.summary(c), c.Dir
			return nil
		})
		if err != nil || summary.Pending+summary.Accepted > 0 {
			return summary, err
		}
	}
	s, err := m.site(ctx, dir)
	if err != nil {
		return summary, err
	}
	if err := s.needRepository("reviewing what is uncommitted"); err != nil {
		return summary, err
	}
	defer m.lock()()
	draft, err := m.adHocIn(ctx, s)
	if err != nil {
		return summary, err
	}
	if err := m.rescan(ctx, draft); err != nil {
		return summary, err
	}
	if len(draft.files)+len(draft.Skipped) == 0 {
		return summary, ext.Errorf(ext.NotFound, "there is nothing to review: everything in %s is committed", s.Root)
	}
	if draft.Session, draft.Dir = session, dir; draft.ID == "" {
		err := m.Store.Update(ctx, "review/new", func(tx *store.Tx) (err error) {
			draft.ID, err = tx.NextID("R")
			return err
		})
		if err != nil {
			return summary, err
		}
	}
	if err := m.save(ctx, "review/start", draft); err != nil {
		return summary, err
	}
	if caller.Role != ext.RoleUser {
		ext.Reveal.Publish(m.Events, ext.Target{Review: draft.ID})
	}
	return m.summary(draft), nil
}

// adHocIn returns a draft of the checkout's ad-hoc review. It has only one, since two would be of the same lines.
func (m *Manager) adHocIn(ctx context.Context, s *site) (*change, error) {
	for id, c := range m.changes {
		if c.AdHoc && c.Root == s.Root {
			c, err := m.find(ctx, id)
			if err != nil {
				return nil, err
			}
			return c.draft(), nil
		}
	}
	c := newChange("", s)
	c.AdHoc, c.Title = true, "Uncommitted changes"
	return c, nil
}

// rescan makes a draft hold all that differs from HEAD.
func (m *Manager) rescan(ctx context.Context, draft *change) error {
	s, repo := draft.site, draft.site.repo(ctx)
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
	draft.Head, draft.Skipped, draft.Hunks.Round = head, nil, max(draft.Hunks.Round, 1)
	var added []string
	for _, changed := range status {
		if _, skip := git.Inspect(s.Root, changed.Path); skip.Reason != "" {
			draft.skip(strings.TrimSuffix(changed.Path, "/"), skip)
		} else if draft.files[changed.Path] == nil {
			added = append(added, changed.Path)
		}
	}
	now, err := s.readAll(slices.Concat(added, draft.paths()))
	if err != nil {
		return err
	}
	entries, err := repo.TreeEntries(ctx, head, added)
	if err != nil {
		return err
	}
	committed, err := s.forms(ctx, entries)
	if err != nil {
		return err
	}
	for _, path := range draft.paths() {
		m.follow(draft, path, now[path])
	}
	for _, path := range added {
		draft.edit(path, review.Agent, committed.like(path, now[path]), now[path])
	}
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

func (c *change) skip(path string, why git.Skip) {
	if c.Skipped == nil {
		c.Skipped = map[string]git.Skip{}
	}
	c.Skipped[strings.ToValidUTF8(path, "\ufffd")] = why
}

func (c *change) noteRenames(renamed map[string]string) {
	for path, source := range renamed {
		if f := c.files[path]; f != nil && f.From != name(source) {
			c.amend(path, func(f *file) { f.From = name(source) })
			c.Revision++
		}
	}
}
