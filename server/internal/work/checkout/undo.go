package checkout

import (
	"context"
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// Steps lists what can be undone, newest first.
func (m *Manager) Steps(context.Context) (shown []ext.UndoStep, err error) {
	all, err := steps.All(m.Store)
	for _, s := range slices.Backward(all) {
		shown = append(shown, s.view())
	}
	return shown, err
}

func (s step) view() ext.UndoStep {
	view := ext.UndoStep{ID: s.ID, Kind: s.Kind, Title: s.Title, Review: s.Review, Turn: s.Turn, At: s.At, Undone: s.Undone}
	for _, mv := range slices.Concat(s.Files, s.Index) {
		view.Paths = append(view.Paths, string(mv.Path))
	}
	slices.Sort(view.Paths)
	view.Paths = slices.Compact(view.Paths)
	return view
}

// Undo takes a step back, and keeps whatever else has been done since.
func (m *Manager) Undo(ctx context.Context, ref ext.UndoRef) (shown ext.UndoStep, err error) {
	meant, err := m.stepMeant(ctx, ref)
	if err != nil {
		return shown, err
	}
	undo := func(c *change) error {
		s, err := steps.Get(m.Store, meant.ID)
		if err != nil {
			return err
		}
		if s.Undone {
			return ext.Errorf(ext.Conflict, "%s is undone already; `lanehand undo --list` shows the step that did it", s.ID)
		}
		p, err := m.planUndo(ctx, s, c)
		if err != nil {
			return err
		}
		p.Kind, p.Undoes, p.Title = ext.UndoUndo, s.ID, "Undo: "+s.Title
		if title, again := strings.CutPrefix(s.Title, "Undo: "); again {
			p.Title = title
		}
		err = m.take(ctx, p)
		shown = p.view()
		return err
	}
	if meant.Review != "" {
		err = m.withChange(ctx, meant.Review, undo)
	} else {
		defer m.lock()()
		err = undo(nil)
	}
	return shown, err
}

// stepMeant finds a step by its own id, or the latest of a session or review, or the latest in the caller's checkout.
func (m *Manager) stepMeant(ctx context.Context, ref ext.UndoRef) (step, error) {
	here, err := m.callersSite(ctx)
	if err != nil {
		return step{}, err
	}
	all, err := steps.All(m.Store)
	if err != nil {
		return step{}, err
	}
	id := strings.ToUpper(ref.ID)
	defer m.lock()()
	for _, s := range slices.Backward(all) {
		if c := m.changes[s.Review]; id == "" && (s.Root == here.Root || c != nil && c.isIn(here)) || id != "" && (s.ID == id || s.Review == id) {
			return s, nil
		}
	}
	if id == "" {
		return step{}, ext.Errorf(ext.NotFound, "there is nothing to undo")
	}
	return step{}, ext.Errorf(ext.NotFound, "there is no step %s; `lanehand undo --list` shows those there are", ref.ID)
}

func (m *Manager) planUndo(ctx context.Context, s step, c *change) (*plan, error) {
	if c != nil {
		if err := m.open(c, 0); err != nil {
			return nil, err
		}
		if c.canJudge(s.Verdicts) {
			return c.planVerdicts(s.Verdicts), nil
		}
	}
	where, err := m.site(ctx, s.Root)
	if err != nil {
		return nil, err
	}
	p := &plan{site: where}
	if err := m.planReversal(ctx, p, s); err != nil || c == nil {
		return p, err
	}
	switch {
	case s.Closed != nil:
		p.draft, err = m.reopen(c, s.Closed)
		p.Reopened = p.draft.edition()
	case s.Reopened != "":
		if c.edition() != s.Reopened {
			return nil, ext.Errorf(ext.Conflict, "%s has changed since it was reopened; finish it again instead", c.ID)
		}
		p.draft, p.Closed = c.draft(), c.whole()
		p.draft.reset()
	case s.Epoch == c.Epoch:
		p.draft = c.draft()
		for _, mv := range p.files {
			p.draft.edit(mv.path, review.Agent, mv.before, mv.after)
		}
	}
	return p, err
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

// planReversal has p move branch, index and files back from where a step left them.
func (m *Manager) planReversal(ctx context.Context, p *plan, s step) error {
	repo := p.site.repo(ctx)
	if ref := s.Ref; ref != nil {
		p.Ref = &refMove{ref.Ref, ref.To, ref.From}
		if err := m.mayMoveBack(ctx, p.site, s); err != nil {
			return err
		}
	}
	files, err1 := m.loadMoves(s.Files)
	index, err2 := m.loadMoves(s.Index)
	onDisk, err3 := p.site.readAll(pathsOf(files))
	staged, err4 := readIndex(ctx, repo, pathsOf(index))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	var overlaps []string
	p.index, overlaps = carry(reversed(index), staged)
	for _, mv := range files {
		now := onDisk[mv.path]
		if reverted, clean := review.Revert(mv.before, mv.after, now); !clean {
			overlaps = append(overlaps, mv.path)
		} else if reverted != now {
			p.files = append(p.files, move{mv.path, now, reverted})
		}
	}
	if len(overlaps) > 0 {
		return ext.Errorf(ext.Conflict, "cannot undo %s: the same lines of %s have been changed since. Nothing was changed", s.ID, listed(overlaps))
	}
	return nil
}

func (m *Manager) mayMoveBack(ctx context.Context, where *site, s step) error {
	repo := where.repo(ctx)
	if tip, err := repo.Resolve(ctx, s.Ref.Ref); err != nil || tip != s.Ref.To {
		return errors.Join(err, ext.Errorf(ext.Conflict, "cannot undo %s: the branch has moved on since. Undo the later commits first, or use `git revert`", s.ID))
	}
	if len(s.Index)+len(s.Files) > 0 || s.Ref.Ref == "HEAD" {
		return stillAt(ctx, repo, git.Tip{Ref: s.Ref.Ref, Commit: s.Ref.To})
	}
	holder, held, err := m.holder(ctx, s.Ref.Ref)
	if held && (s.Review == "" || holder != where) {
		return ext.Errorf(ext.Conflict, "cannot undo %s: the branch has been checked out since, in %s; use `git revert`", s.ID, holder.Root)
	}
	return err
}

// reopen brings a finished review back, beneath any turns that its session has had since.
func (m *Manager) reopen(c *change, closed *effect) (*change, error) {
	draft, was := c.draft(), closed.Change
	draft.Epoch, draft.Head, draft.Skipped = was.Epoch, was.Head, was.Skipped
	draft.Summaries, draft.Comments = slices.Concat(was.Summaries, c.Summaries), slices.Concat(was.Comments, c.Comments)
	if len(c.files) == 0 {
		draft.Checks = was.Checks
	}
	draft.Hunks.Round += was.Hunks.Round
	draft.Revision++
	for _, record := range closed.Put {
		path := string(record.Path)
		f, err := m.load(record)
		if err != nil {
			return draft, err
		}
		draft.files[path] = f
		if later := c.files[path]; later != nil {
			draft.edit(path, review.Agent, later.Base(), later.Current())
		}
	}
	return draft, nil
}

// whole is all that is stored of a change.
func (c *change) whole() *effect {
	e := &effect{Change: c.changeRecord}
	for _, f := range c.files {
		e.Put = append(e.Put, f.fileRecord)
	}
	return e
}
