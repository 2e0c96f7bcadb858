package change

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/reviews"
)

// Judge gives hunks a verdict, and makes the files agree. A comment that comes with it is sent at once.
func (m *Manager) Judge(ctx context.Context, ref Ref, request ext.Judgement) (judged ext.Judged, err error) {
	if verbs[request.Verdict] == "" {
		return judged, ext.Errorf(ext.Invalid, "there is no verdict %q; there are accepted, rejected and pending", request.Verdict)
	}
	err = m.withStale(ctx, ref, func(c *change) error {
		c, err := m.refreshFor(ctx, c, request)
		if err != nil {
			return err
		}
		if err := m.open(c, request.Revision); err != nil {
			return err
		}
		if judged, err = m.judge(ctx, c, request); err != nil || strings.TrimSpace(request.Comment) == "" {
			return err
		}
		sent, err := m.send(ctx, m.known(c.ID), request.Comment)
		judged.Sent = sent.Sent
		return err
	})
	return judged, err
}

func (m *Manager) judge(ctx context.Context, c *change, request ext.Judgement) (judged ext.Judged, err error) {
	marks, err := c.choose(request)
	if err != nil {
		return judged, err
	}
	verdicts := map[int]ext.Verdict{}
	for _, mark := range marks {
		if mark.Conflict && request.Verdict == ext.VerdictRejected {
			judged.Conflicts = append(judged.Conflicts, review.HunkID(mark.ID))
			continue
		}
		judged.Hunks = append(judged.Hunks, review.HunkID(mark.ID))
		verdicts[mark.ID] = request.Verdict
	}
	p := planFor(c, ext.UndoVerdict, fmt.Sprintf("%s %s of %s", verbs[request.Verdict], prompt.Count(len(verdicts), "hunk"), c.ID))
	draft := c.planVerdicts(p, verdicts)
	if request.Verdict == ext.VerdictRejected && len(request.Hunks) == 0 {
		draft.rejectEarlierRounds(p, verdicts)
	}
	if len(p.Writes) == 0 {
		err = m.save(ctx, "review/judge", draft)
	} else {
		err = m.take(ctx, p, draft)
	}
	judged.Review, judged.Undo = m.summary(draft), p.ID
	return judged, err
}

var verbs = map[ext.Verdict]string{ext.VerdictAccepted: "Accept", ext.VerdictRejected: "Reject", ext.VerdictPending: "Restore"}

// refreshFor reads only the files that hold the named hunks, so that a verdict costs the same in a review of any size.
func (m *Manager) refreshFor(ctx context.Context, c *change, request ext.Judgement) (*change, error) {
	if len(request.Hunks) == 0 || len(request.Paths) > 0 || len(c.files) == 0 ||
		m.busy(c) != nil || c.Source == reviews.Offer {
		return m.refresh(ctx, c)
	}
	named, draft := numbers(request.Hunks), c.draft()
	var paths []string
	for _, f := range c.files {
		if !slices.ContainsFunc(f.Marks(), func(mark review.Mark) bool { return named[mark.ID] }) {
			continue
		}
		paths = append(paths, string(f.Path))
		if source := c.renamedFrom(f); source != nil {
			paths = append(paths, string(source.Path))
		}
	}
	draft.leaveOutLarge(paths...)
	now, err := c.at.ReadAll(slices.DeleteFunc(paths, func(path string) bool { return draft.files[path] == nil }))
	if err != nil {
		return nil, err
	}
	for path, content := range now {
		m.see(draft, path, content)
	}
	err = m.save(ctx, "review/refresh", draft)
	return m.known(c.ID), err
}

func numbers(hunks []string) map[int]bool {
	named := map[int]bool{}
	for _, id := range hunks {
		named[review.HunkNumber(id)] = true
	}
	return named
}

// choose returns the hunks that a judgement is about.
func (c *change) choose(request ext.Judgement) (chosen []review.Mark, err error) {
	all := marksOf(c.shown())
	if len(all) == 0 {
		return nil, nothingToReview(c)
	}
	if len(request.Hunks)+len(request.Paths) == 0 {
		return review.All(all, request.Verdict), nil
	}
	named, byID := numbers(request.Hunks), map[int]review.Mark{}
	for _, mark := range all {
		if named[mark.ID] {
			byID[mark.ID] = mark
		}
	}
	for _, id := range request.Hunks {
		mark, ok := byID[review.HunkNumber(id)]
		if number := review.HunkNumber(id); !ok && number > 0 && number <= c.Hunks.Last {
			return nil, ext.Errorf(ext.Conflict,
				"hunk %s has changed or gone since you saw it; `lanehand review show %s` has the hunks as they are now", id, c.ID)
		} else if !ok {
			return nil, ext.Errorf(ext.NotFound, "%s has no hunk %s; `lanehand review show %[1]s` lists them", c.ID, id)
		}
		chosen = append(chosen, mark)
	}
	for _, path := range request.Paths {
		f, err := c.file(path)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, review.All(f.Marks(), request.Verdict)...)
	}
	return chosen, nil
}

func nothingToReview(c *change) error {
	return ext.Errorf(ext.NotFound, "%s has no changes to review; `lanehand review start` reviews whatever is uncommitted", c.ID)
}

// planVerdicts gives hunks their verdicts in a draft. A renamed file's old name comes back when all of it is rejected.
func (c *change) planVerdicts(p *journal.Plan, verdicts map[int]ext.Verdict) *change {
	draft := c.draft()
	p.Verdicts = map[int]ext.Verdict{}
	judge := func(f *file, verdicts map[int]ext.Verdict) review.File {
		next := f.Judge(verdicts)
		draft.amend(string(f.Path), func(f *file) { f.File = next })
		if before, after := f.Current(), next.Current(); before != after {
			p.Writes = append(p.Writes, journal.Move{Path: string(f.Path), Before: before, After: after})
		}
		return next
	}
	for _, f := range c.files {
		had := map[int]ext.Verdict{}
		for _, mark := range f.Marks() {
			if verdicts[mark.ID] != "" {
				had[mark.ID] = mark.Verdict
			}
		}
		if len(had) == 0 {
			continue
		}
		maps.Copy(p.Verdicts, had)
		next := judge(f, verdicts)
		if source := c.renamedFrom(f); source != nil {
			verdict := ext.VerdictRejected
			if next.Live() {
				verdict = ext.VerdictAccepted
			}
			judge(source, map[int]ext.Verdict{source.Marks()[0].ID: verdict})
		}
	}
	return draft
}

// rejectEarlierRounds also takes out the accepted lines that the rejected hunks had rewritten, which have no hunk of their own.
func (c *change) rejectEarlierRounds(p *journal.Plan, rejected map[int]ext.Verdict) {
	for path, f := range c.files {
		next := f.BackToBase(rejected)
		if next.Current() == f.Current() {
			continue
		}
		c.amend(path, func(f *file) { f.File, f.Blob = next, "" })
		if at := slices.IndexFunc(p.Writes, func(mv journal.Move) bool { return mv.Path == path }); at >= 0 {
			p.Writes[at].After = next.Current()
		} else {
			p.Writes = append(p.Writes, journal.Move{Path: path, Before: f.Current(), After: next.Current()})
		}
		p.Verdicts = nil // giving those back would not be enough to undo this
	}
}
