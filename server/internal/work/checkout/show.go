package checkout

import (
	"context"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
)

// Show returns a review as the files are now.
func (m *Manager) Show(ctx context.Context, query ext.ReviewQuery) (shown ext.Review, err error) {
	err = m.withChange(ctx, query.ID, func(c *change) error {
		shown.ReviewSummary, shown.Comments, shown.Checks = m.summary(c), c.comments(), c.checks()
		if n := len(c.Summaries); n > 0 {
			shown.Summary = c.Summaries[n-1]
		}
		for _, path := range slices.Sorted(maps.Keys(c.Skipped)) {
			shown.Skipped = append(shown.Skipped, ext.SkippedFile{Path: path, Reason: c.Skipped[path].Reason})
		}
		files := c.shown()
		if query.Path != "" {
			f, _ := c.file(query.Path)
			files = slices.DeleteFunc(files, func(other *file) bool { return other != f })
		}
		for _, f := range files {
			view := c.view(f)
			if shown.Busy {
				for i := range view.Hunks {
					view.Hunks[i].Actions = nil
				}
			} else if view.Actions = append(verdictActions(f.Marks()), ext.MayComment); f.Before(c.Hunks.Round) != f.Current() {
				view.Actions = append(view.Actions, ext.MayCompare)
			}
			shown.Files = append(shown.Files, view)
		}
		return nil
	})
	return shown, err
}

func (c *change) view(f *file) (view ext.ReviewFile) {
	if source := c.renamedFrom(f); source != nil {
		view = f.ShowRenamed(source.File)
		view.OldPath = string(source.Path)
	} else {
		view = f.Show()
	}
	view.Path = string(f.Path)
	return view
}

// List looks at the caller's checkout, and returns the reviews that are open in it.
func (m *Manager) List(ctx context.Context) (list ext.Reviews, err error) {
	s, err := m.callersSite(ctx)
	if err != nil {
		return list, err
	}
	if list.Uncommitted, err = m.look(ctx, s); err != nil {
		return list, err
	}
	ids := m.openIn(s)
	defer m.lock()()
	for _, id := range ids {
		if c := m.changes[id]; len(c.shown()) > 0 {
			list.Reviews = append(list.Reviews, m.summary(c))
		}
	}
	return list, nil
}

// Text returns one side of a file.
func (m *Manager) Text(ctx context.Context, ref ext.SideRef) (text ext.SideText, err error) {
	err = m.withChange(ctx, ref.ID, func(c *change) error {
		f, err := c.file(ref.Path)
		if err != nil {
			return err
		}
		content, err := c.side(f, ref.Side)
		text.Text = strings.TrimPrefix(content.Data, review.BOM)
		return err
	})
	return text, err
}

func (c *change) side(f *file, side ext.Side) (review.Content, error) {
	switch side {
	case ext.SideBase:
		if source := c.renamedFrom(f); source != nil {
			return source.Base(), nil
		}
		return f.Base(), nil
	case ext.SideLastRound:
		return f.Before(c.Hunks.Round), nil
	case ext.SideCurrent, "":
		return f.Current(), nil
	}
	return review.Content{}, ext.Errorf(ext.Invalid, "there is no side %q; there are base, lastRound and current", side)
}

func (m *Manager) summary(c *change) ext.ReviewSummary {
	files := c.shown()
	summary := ext.ReviewSummary{
		ID: c.ID, Title: c.Title, Session: c.Session, Root: c.Root, Revision: c.Revision, Round: max(c.Hunks.Round, 1),
		FileCount: len(files), Unsent: len(c.unsent()), Busy: m.busy(c),
	}
	marks := marksOf(files)
	counts := map[ext.Verdict]*int{ext.VerdictPending: &summary.Pending, ext.VerdictAccepted: &summary.Accepted, ext.VerdictRejected: &summary.Rejected}
	for _, mark := range marks {
		*counts[mark.Verdict]++
	}
	if summary.Busy || len(files)+summary.Unsent == 0 {
		return summary
	}
	summary.Actions = append(verdictActions(marks), ext.MayComment)
	switch {
	case summary.Unsent > 0:
		summary.Actions = append(summary.Actions, ext.MaySend)
	case c.site.Private:
		summary.Actions = append(summary.Actions, ext.MayKeep)
	default:
		summary.Actions = append(summary.Actions, ext.MayCommit, ext.MayKeep)
	}
	return summary
}

func marksOf(files []*file) []review.Mark {
	each := make([][]review.Mark, len(files))
	for i, f := range files {
		each[i] = f.Marks()
	}
	return slices.Concat(each...)
}

func verdictActions(marks []review.Mark) (actions []ext.ReviewAction) {
	if slices.ContainsFunc(marks, func(m review.Mark) bool { return m.Verdict != ext.VerdictAccepted }) {
		actions = append(actions, ext.MayAccept)
	}
	if slices.ContainsFunc(marks, func(m review.Mark) bool { return m.Verdict != ext.VerdictRejected && !m.Conflict }) {
		actions = append(actions, ext.MayReject)
	}
	return actions
}
