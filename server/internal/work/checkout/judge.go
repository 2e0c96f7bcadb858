package checkout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
)

// Judge gives hunks a verdict, and makes the files agree.
func (m *Manager) Judge(ctx context.Context, request ext.Judgement) (judged ext.Judged, err error) {
	if !slices.Contains([]ext.Verdict{ext.VerdictAccepted, ext.VerdictRejected, ext.VerdictPending}, request.Verdict) {
		return judged, ext.Errorf(ext.Invalid, "there is no verdict %q; there are accepted, rejected and pending", request.Verdict)
	}
	err = m.withStale(ctx, request.ID, func(c *change) error {
		c, err := m.refreshFor(ctx, c, request)
		if err != nil {
			return err
		}
		if err := m.open(c, request.Revision); err != nil {
			return err
		}
		marks, err := c.choose(request)
		if err != nil {
			return err
		}
		verdicts := map[int]ext.Verdict{}
		for _, mark := range marks {
			if id := review.HunkID(mark.ID); mark.Conflict && request.Verdict == ext.VerdictRejected {
				judged.Conflicts = append(judged.Conflicts, id)
			} else {
				judged.Hunks, verdicts[mark.ID] = append(judged.Hunks, id), request.Verdict
			}
		}
		p := c.planVerdicts(verdicts)
		if request.Verdict == ext.VerdictRejected && len(request.Hunks) == 0 {
			p.rejectEarlierRounds(verdicts)
		}
		p.Kind, p.Title = ext.UndoVerdict, fmt.Sprintf("%s %s of %s", verbs[request.Verdict], count(len(verdicts), "hunk"), c.ID)
		if len(p.files) == 0 {
			err = m.save(ctx, "review/judge", p.draft)
		} else if err = m.take(ctx, p); err == nil {
			judged.Undo = p.ID
		}
		judged.Review = m.summary(m.changes[c.ID])
		return err
	})
	if err != nil || strings.TrimSpace(request.Comment) == "" {
		return judged, err
	}
	_, sent, err := m.readyToFinish(ctx, ext.Finish{ID: request.ID, Feedback: request.Comment})
	judged.Sent = sent.Sent
	return judged, err
}

var verbs = map[ext.Verdict]string{ext.VerdictAccepted: "Accept", ext.VerdictRejected: "Reject", ext.VerdictPending: "Restore"}

// refreshFor reads only the files that hold the named hunks, so that a verdict costs the same in a review of any size.
func (m *Manager) refreshFor(ctx context.Context, c *change, request ext.Judgement) (*change, error) {
	if len(request.Hunks) == 0 || len(request.Paths) > 0 || m.busy(c) || c.Desk != nil {
		return m.refresh(ctx, c)
	}
	named, draft := numbers(request.Hunks), c.draft()
	for _, f := range c.files {
		if !slices.ContainsFunc(f.Marks(), func(mark review.Mark) bool { return named[mark.ID] }) {
			continue
		}
		for _, f := range slices.DeleteFunc([]*file{f, c.renamedFrom(f)}, func(f *file) bool { return f == nil }) {
			if draft.leaveOutLarge(string(f.Path)); draft.files[string(f.Path)] == nil {
				continue
			}
			now, err := c.site.read(string(f.Path))
			if err != nil {
				return nil, err
			}
			m.follow(draft, string(f.Path), now)
		}
	}
	err := m.save(ctx, "review/refresh", draft)
	return m.changes[c.ID], err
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
			return nil, ext.Errorf(ext.Conflict, "hunk %s has changed or gone since you saw it; `lanehand review show %s` has the hunks as they are now", id, c.ID)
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
func (c *change) planVerdicts(verdicts map[int]ext.Verdict) *plan {
	p := &plan{step: step{Verdicts: map[int]ext.Verdict{}}, site: c.site, draft: c.draft()}
	judge := func(f *file, verdicts map[int]ext.Verdict) review.File {
		next := f.Judge(verdicts)
		p.draft.amend(string(f.Path), func(f *file) { f.File = next })
		if before, after := f.Current(), next.Current(); before != after {
			p.files = append(p.files, move{string(f.Path), before, after})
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
	return p
}

// rejectEarlierRounds also takes out the accepted lines that the rejected hunks had rewritten, which have no hunk of their own.
func (p *plan) rejectEarlierRounds(rejected map[int]ext.Verdict) {
	for path, f := range p.draft.files {
		next := f.BackToBase(rejected)
		if next.Current() == f.Current() {
			continue
		}
		p.draft.amend(path, func(f *file) { f.File, f.Blob = next, "" })
		if at := slices.IndexFunc(p.files, func(mv move) bool { return mv.path == path }); at >= 0 {
			p.files[at].after = next.Current()
		} else {
			p.files = append(p.files, move{path, f.Current(), next.Current()})
		}
		p.Verdicts = nil // giving those back would not be enough to undo this
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// listed names a few paths.
func listed(paths []string) string {
	if len(paths) > 5 {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:4], ", "), len(paths)-4)
	}
	return strings.Join(paths, ", ")
}
