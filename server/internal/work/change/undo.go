package change

import (
	"cmp"
	"context"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
)

// Undo takes the step that undoes s. The plan has its checkout, and the shifts of tasks, which are in their landing phase.
func (m *Manager) Undo(ctx context.Context, s journal.Step, p *journal.Plan) error {
	p.Reopened = map[string]string{}
	var drafts []*change
	for i := range p.Tasks {
		draft, err := m.shiftDesk(ctx, s, p, &p.Tasks[i])
		if err != nil {
			return err
		}
		if draft != nil {
			drafts = append(drafts, draft)
		}
	}
	own := m.reviewsIn(s)
	for _, ref := range own {
		if err := m.takeInTurns(ctx, ref); err != nil {
			return err
		}
	}
	defer p.Checkout.HoldLong()()
	defer p.Close()
	if p.Undoes != "" {
		if err := m.stillAs(s); err != nil {
			return err
		}
	}
	var open []*change
	for _, ref := range own {
		c, err := m.find(ref, p.Checkout)
		if err == nil {
			c, err = m.refresh(ctx, c)
		}
		if err != nil {
			return err
		}
		if err := m.open(c, 0); err != nil {
			return err
		}
		if c.canJudge(s.Verdicts) {
			p.Review, p.Epoch = c.ID, c.Epoch
			return m.take(ctx, p, c.planVerdicts(p, s.Verdicts))
		}
		open = append(open, c)
	}
	if err := m.Journal.Reverse(ctx, p, s); err != nil {
		return err
	}
	for _, c := range open {
		draft, err := m.undoIn(c, s, p)
		if err != nil {
			return err
		}
		if draft != nil {
			drafts = append(drafts, draft)
			p.Review, p.Epoch = draft.ID, draft.Epoch
		}
	}
	return m.take(ctx, p, drafts...)
}

// stillAs refuses a step that has been undone, or has grown, since it was read.
func (m *Manager) stillAs(read journal.Step) error {
	now, err := m.Journal.Get(read.ID)
	switch {
	case err != nil:
		return err
	case now.Undone:
		return UndoneAlready(now)
	case len(now.Tasks) != len(read.Tasks):
		return ext.Errorf(ext.Conflict, "%s has just committed another task; undo it again once that has ended", now.ID)
	}
	return nil
}

// UndoneAlready refuses to undo a step twice.
func UndoneAlready(s journal.Step) error {
	return ext.Errorf(ext.Conflict, "%s is undone already; `lanehand undo --list` shows the step that did it", s.ID)
}

// reviewsIn lists the reviews that a step changed in its own checkout.
func (m *Manager) reviewsIn(s journal.Step) (refs []Ref) {
	ids := append(slices.Collect(maps.Keys(s.Reopened)), s.Review)
	for _, closed := range s.Closed {
		ids = append(ids, closed.Record.ID)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if c := m.known(id); c != nil && c.Root == s.Root {
			refs = append(refs, c.ref())
		} else if t := m.Board.Now().Task(id); t != nil && id == s.Review {
			refs = append(refs, RefOf(t))
		}
	}
	return refs
}

// undoIn returns what a review becomes when a step in its checkout is undone, or nil if it stays as it is.
func (m *Manager) undoIn(c *change, s journal.Step, p *journal.Plan) (*change, error) {
	if closed := closedBy(s, c.ID); closed != nil {
		draft, err := m.reopen(c, *closed)
		p.Reopened[c.ID] = draft.edition()
		return draft, err
	}
	if s.Reopened[c.ID] != "" {
		p.Closed = append(p.Closed, c.whole())
		return c.closed(), c.unchangedSince(s)
	}
	if s.Epoch != c.Epoch {
		return nil, nil
	}
	draft := c.draft()
	for _, move := range p.Writes {
		draft.takeBack(move)
	}
	for path, outside := range s.OutsideFiles() {
		draft.keepOutside(path, outside)
	}
	// A commit's message is built from the summaries, and must not tell of work that is gone.
	draft.Summaries = append(without(draft.Summaries, s.Said), s.Unsaid...)
	p.Said, p.Unsaid = s.Unsaid, s.Said
	return draft, nil
}

// without removes the last of each of some summaries.
func without(summaries, gone []string) []string {
	for _, summary := range gone {
		for at := len(summaries) - 1; at >= 0; at-- {
			if summaries[at] == summary {
				summaries = slices.Delete(summaries, at, at+1)
				break
			}
		}
	}
	return summaries
}

// shiftDesk returns what a task's desk becomes when the task shifts, or nil if it has none.
func (m *Manager) shiftDesk(ctx context.Context, s journal.Step, p *journal.Plan, shift *task.Shift) (draft *change, err error) {
	t := m.Board.Now().Task(shift.Task)
	if t.Run.Here {
		return nil, nil
	}
	err = m.withStale(ctx, RefOf(t), func(c *change) error {
		c, err := m.follow(ctx, c)
		if err = cmp.Or(err, c.unchangedSince(s)); err != nil {
			return err
		}
		next, err := task.Apply(t, *shift)
		if err != nil || next.Closed() && c.Desk == nil {
			return err
		}
		if next.Closed() {
			p.Closed, draft = append(p.Closed, c.whole()), c.closed()
			shift.To.Reviewed, err = c.keepReviewed(ctx, next)
			return err
		}
		draft = c.draft()
		if closed := closedBy(s, c.ID); closed != nil {
			draft.Record = closed.Record
			if draft.files, err = m.load(closed.Put); err != nil {
				return err
			}
		}
		m.clearDesk(draft)
		if _, err := m.takeOffer(ctx, draft, next); err != nil {
			return err
		}
		shift.To.Reviewed, p.Reopened[c.ID] = "", draft.edition()
		return nil
	})
	return draft, err
}

func closedBy(s journal.Step, id string) *reviews.Effect {
	if at := slices.IndexFunc(s.Closed, func(e reviews.Effect) bool { return e.Record.ID == id }); at >= 0 {
		return &s.Closed[at]
	}
	return nil
}

// unchangedSince refuses to redo a finish over verdicts or comments that were given after its undo.
func (c *change) unchangedSince(undo journal.Step) error {
	if edition := undo.Reopened[c.ID]; edition != "" && (edition != c.edition() || len(c.unsent()) > 0) {
		return ext.Errorf(ext.Conflict, "%s has changed since it was reopened; finish it again instead", c.ID)
	}
	return nil
}

// canJudge reports whether the change still has all of these hunks, undisputed.
func (c *change) canJudge(verdicts map[int]ext.Verdict) bool {
	found := 0
	for _, mark := range marksOf(c.shown()) {
		if verdicts[mark.ID] != "" && !mark.Conflict {
			found++
		}
	}
	return found > 0 && found == len(verdicts)
}

// reopen brings a finished review back, beneath any turns that its session has had since.
func (m *Manager) reopen(c *change, closed reviews.Effect) (*change, error) {
	draft, was := c.draft(), closed.Record
	draft.Epoch, draft.Head, draft.Skipped = was.Epoch, was.Head, was.Skipped
	draft.Summaries = slices.Concat(was.Summaries, c.Summaries)
	draft.Comments = slices.Concat(was.Comments, c.Comments)
	if len(c.files) == 0 {
		draft.Checks, draft.Checked, draft.Tested = was.Checks, was.Checked, was.Tested
	}
	draft.Hunks.Round += was.Hunks.Round
	draft.Revision++
	files, err := m.load(closed.Put)
	for path, f := range files {
		draft.files[path] = f
		if later := c.files[path]; later != nil {
			draft.edit(path, review.Agent, later.Base(), later.Current())
		}
	}
	return draft, err
}
