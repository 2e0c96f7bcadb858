package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/checkout"
)

// placement is a task's change on top of its branch and of the tasks that it stands on.
type placement struct {
	// base holds the branch's tip and the changes of the tasks in stack. head adds the task's own.
	base, head string
	stack      []string
	// conflicts are the files in which its own change did not merge.
	conflicts []string
	// clash is set, for a task that has not begun, when one that it depends on does not fit on the rest.
	clash *clash
	notes []string
}

type clash struct {
	id    string
	paths []string
}

// place works out where a task stands now. The caller holds the task.
func (m *Manager) place(ctx context.Context, t *task.Task) (p placement, err error) {
	if p, err = m.placeBase(ctx, t); err != nil || p.clash != nil && !t.HasChange() && !t.Run.Briefed {
		return p, err
	}
	// What it began on no longer fits together. That is for the earlier tasks to settle; this one stays where it is.
	if p.clash != nil {
		p = placement{base: t.Run.Base, stack: t.Run.Stack}
	}
	if p.head = p.base; !t.HasChange() {
		return p, nil
	}
	if p.head, p.conflicts, err = m.apply(ctx, t, p.base); err != nil || p.head == t.Run.Head {
		return p, err
	}
	return p, m.repo(ctx).Pin(ctx, map[string]string{pinOf(t.ID): p.head, pinOf(t.ID) + "-before": t.Run.Head})
}

func (m *Manager) placeBase(ctx context.Context, t *task.Task) (p placement, err error) {
	if p.base, err = m.repo(ctx).Resolve(ctx, t.Origin.Ref); err == nil && p.base == "" {
		err = ext.Errorf(ext.NotFound, "the branch %s, which %s was queued from, is gone; bring it back, and retry", t.Origin.Branch(), t.ID)
	}
	if err != nil {
		return p, err
	}
	board, _ := m.Board()
	var leftOut []string
	for _, under := range board.Under(t) {
		if slices.ContainsFunc(under.Run.Stack, func(id string) bool { return slices.Contains(leftOut, id) }) {
			leftOut = append(leftOut, under.ID)
			continue
		}
		release := m.hold(under.ID)
		head, conflicts, err := m.apply(ctx, m.task(under.ID), p.base)
		release()
		switch {
		case err != nil:
			return p, err
		case len(conflicts) == 0:
			p.base, p.stack = head, append(p.stack, under.ID)
		case t.Run.Briefed || board.Needs(t, under):
			p.clash = &clash{under.ID, conflicts}
			return p, nil
		default:
			leftOut = append(leftOut, under.ID)
		}
	}
	if len(leftOut) > 0 {
		p.notes = []string{fmt.Sprintf("It does not build on %s, which no longer fits the branch.", strings.Join(leftOut, ", "))}
	}
	return p, m.addLanded(ctx, board, t, &p)
}

// addLanded brings in the dependencies that are done, but landed on another branch or were kept without a commit.
func (m *Manager) addLanded(ctx context.Context, board *task.Board, t *task.Task, p *placement) error {
	for _, id := range t.After {
		d := board.Task(id)
		if d.State != ext.TaskDone || d.Run.Head == d.Run.Base || d.Origin.Ref == t.Origin.Ref && !d.Run.Kept {
			continue
		}
		release := m.hold(id)
		head, conflicts, err := m.apply(ctx, m.task(id), p.base)
		release()
		if err != nil || len(conflicts) > 0 {
			p.notes = append(p.notes, fmt.Sprintf("%s is not on %s and does not apply there, so its change is not included.", id, t.Origin.Branch()))
			continue
		}
		p.base = head
	}
	return context.Cause(ctx)
}

// apply returns a commit that is onto with a task's change, as its review has left it.
func (m *Manager) apply(ctx context.Context, t *task.Task, onto string) (commit string, conflicts []string, err error) {
	base, head := t.Run.Base, t.Run.Head
	var tree string
	if t.Run.Here && !t.Closed() {
		base, head, _, err = m.Proposed(ctx, t.Run.Session)
	} else if t.Run.Offered {
		tree, err = m.Checkouts.Reviewed(ctx, t.ID)
		tree = cmp.Or(tree, t.Run.Reviewed)
	}
	switch {
	case err != nil || base == head:
		return onto, nil, err
	case tree == "" && base == onto:
		return head, nil, nil
	case tree == "":
		tree = head
	}
	carried, err := m.repo(ctx).Carry(ctx, base, tree, onto)
	if err != nil {
		return "", nil, err
	}
	commit, err = m.repo(ctx).Note(ctx, carried.Tree, onto, t.ID+": "+t.Title())
	return commit, carried.Conflicts, err
}

// conflict has a task in review wait for the user to send it back. It is then reworked on top of the stack.
func (e *Edit) conflict(id string, stack, paths []string) {
	t := e.Task(id)
	if t.State != ext.TaskReview {
		return
	}
	t = e.Change(t, func(t *task.Task) {
		for _, under := range stack {
			if !slices.Contains(t.Run.Stack, under) {
				t.Run.Stack = append(slices.Clone(t.Run.Stack), under)
			}
		}
	})
	e.ask(t, ext.AskConflict, conflictText(t, paths))
}

func conflictText(t *task.Task, paths []string) string {
	return fmt.Sprintf("%s conflicts with newer work in %s.", t.ID, strings.Join(paths, ", "))
}

// Restack moves the tasks in review that stand on one, after that has been reworked, trimmed, landed or dismissed.
func (m *Manager) Restack(ctx context.Context, id string) {
	board, _ := m.Board()
	for _, over := range board.Over(id) {
		if err := m.restack(ctx, over.ID); err != nil && m.ctx.Err() == nil {
			m.Log.Warn("cannot restack", zap.String("task", over.ID), zap.Error(err))
		}
	}
}

// restack leaves a task that does not fit where it is, and says so. Committing it then makes that a question.
func (m *Manager) restack(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	defer m.hold(id)()
	t := m.task(id)
	if t.State != ext.TaskReview || t.Run.Here {
		return nil
	}
	p, err := m.placeBase(ctx, t)
	if err != nil || p.clash != nil || p.base == t.Run.Base && t.Detail == "" {
		return err
	}
	if p.head, p.conflicts, err = m.apply(ctx, t, p.base); err != nil {
		return err
	}
	if len(p.conflicts) > 0 {
		return m.change(ctx, "task/restack", id, func(t *task.Task) { t.Detail = conflictText(t, p.conflicts) })
	}
	if err := m.repo(ctx).Pin(ctx, map[string]string{pinOf(id): p.head, pinOf(id) + "-before": t.Run.Head}); err != nil {
		return err
	}
	// The review goes first: it is what lands, and a crash in between leaves a change that only applies twice.
	if err := m.Checkouts.Offer(ctx, offerOf(t, p.base, p.head, "")); err != nil {
		return err
	}
	return m.change(ctx, "task/restack", id, func(t *task.Task) { t.Run.Base, t.Run.Head, t.Run.Stack, t.Detail = p.base, p.head, p.stack, "" })
}

func offerOf(t *task.Task, base, head, summary string) checkout.Offer {
	return checkout.Offer{ID: t.ID, Title: t.Title(), Session: t.Run.Session, Origin: t.Origin.Root, Base: base, Head: head, Summary: summary}
}

// Proposed returns what a session has changed in the user's checkout, as HEAD and a commit on top of it. Where there is
// no commit to build on, it has only the files' names.
func (m *Manager) Proposed(ctx context.Context, session string) (base, head string, files []git.LineChanges, err error) {
	base, tree, paths, err := m.Checkouts.Proposed(ctx, session)
	if err != nil || base == "" || len(paths) == 0 {
		for _, path := range paths {
			files = append(files, git.LineChanges{Path: path})
		}
		return "", "", files, err
	}
	if head, err = m.repo(ctx).Note(ctx, tree, base, "Changes by "+session); err == nil {
		files, err = m.repo(ctx).Lines(ctx, base, head)
	}
	return base, head, files, err
}

// Without returns what makes a commit of the user's checkout as it is, less the change from base to head.
func (m *Manager) Without(root, base, head string) func(context.Context) (string, error) {
	if base == "" {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		_, now, _, err := m.Checkouts.Uncommitted(ctx, root)
		if err != nil {
			return "", err
		}
		carried, err := m.repo(ctx).Carry(ctx, head, base, now)
		if err != nil || len(carried.Conflicts) > 0 {
			return base, err
		}
		return m.repo(ctx).Note(ctx, carried.Tree, base, "The checkout without the agent's change")
	}
}
