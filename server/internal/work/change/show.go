package change

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

// Show returns a review as the files are now. With a path, it has only that file.
func (m *Manager) Show(ctx context.Context, ref Ref, query ext.ReviewQuery) (shown ext.Review, err error) {
	c, err := m.read(ctx, ref)
	if err != nil {
		return shown, err
	}
	if t := m.Board.Now().Task(ref.ID); t != nil && (t.Closed() || c.Desk == nil) {
		return shown, cmp.Or(m.underway(ref), noOffer(t))
	}
	if c.Source != reviews.Offer && c.Tested != nil && m.busy(c) == nil {
		m.lookAtTree(ctx, c.at)
		m.RetestSoon(ctx, c.ID)
	}
	result := m.resultOf(c)
	shown = ext.Review{ReviewSummary: m.summary(c), Comments: c.comments()}
	shown.Checks = c.checks(shown.Tests, result)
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
	folder := review.Folder{Whole: query.Whole}
	for _, f := range files {
		view := c.viewWith(f, result, &folder)
		view.Actions = append(verdictActions(f.Marks()), ext.MayComment)
		if f.Before(c.Hunks.Round) != f.Current() {
			view.Actions = append(view.Actions, ext.MayCompare)
		}
		if shown.Busy {
			view.Actions = nil
			for i := range view.Hunks {
				view.Hunks[i].Actions = nil
			}
		}
		shown.Files = append(shown.Files, view)
	}
	return shown, nil
}

// viewWith is view with the evidence for each hunk whose lines are in the file.
func (c *change) viewWith(f *file, result evidence.Result, folder *review.Folder) ext.ReviewFile {
	view := c.viewFolded(f, folder)
	for i, hunk := range view.Hunks {
		if hunk.Verdict != ext.VerdictRejected {
			view.Hunks[i].HunkEvidence = result.Of(view.Path, hunk.Current)
		}
	}
	return view
}

func (c *change) view(f *file) ext.ReviewFile { return c.viewFolded(f, &review.Folder{Whole: true}) }

func (c *change) viewFolded(f *file, folder *review.Folder) (view ext.ReviewFile) {
	if source := c.renamedFrom(f); source != nil {
		view = folder.ShowRenamed(string(f.Path), f.File, source.File)
		view.OldPath = string(source.Path)
	} else {
		view = folder.Show(string(f.Path), f.File)
	}
	view.Path, view.Outside = string(f.Path), f.Outside
	if f.Outside != "" {
		view.Notes = append(view.Notes, outsideNotes[f.Outside])
	}
	return view
}

var outsideNotes = map[ext.Outside]string{
	ext.OutsideIgnored: "git ignores this file, so it is never committed",
	ext.OutsideNested:  "in a submodule or another repository, where it stays an uncommitted change",
}

// Text returns one side of a file.
func (m *Manager) Text(ctx context.Context, ref Ref, want ext.SideRef) (ext.SideText, error) {
	c, err := m.read(ctx, ref)
	if err != nil {
		return ext.SideText{}, err
	}
	f, err := c.file(want.Path)
	if err != nil {
		return ext.SideText{}, err
	}
	content, err := c.side(f, want.Side)
	return ext.SideText{Text: strings.TrimPrefix(content.Data, review.BOM)}, err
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
		FileCount: len(files), Unsent: len(c.unsent()), Busy: !c.gone && m.busy(c) != nil, Tests: m.evidenceOf(c),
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
	tests := *cmp.Or(summary.Tests, &ext.Evidence{})
	if tests.State != ext.EvidencePassed && tests.State != ext.EvidenceNone {
		summary.Actions = append(summary.Actions, ext.MayTest)
	}
	if tests.UntestedLines > 0 {
		summary.Actions = append(summary.Actions, ext.MayCover)
	}
	switch {
	case summary.Unsent > 0:
		summary.Actions = append(summary.Actions, ext.MaySend)
	case c.at.Git.Private:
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
