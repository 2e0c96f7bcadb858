package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// Undo takes a step back, and keeps whatever else has been done since. It returns the step that does so.
func (l *Lander) Undo(ctx context.Context, ref ext.UndoRef) (undo journal.Step, err error) {
	s, err := l.stepMeant(ctx, strings.ToUpper(ref.ID))
	if err != nil {
		return undo, err
	}
	progress := journal.NewProgress(l.Events, "Undoing "+s.ID)
	defer progress.End()
	if s.Ref != nil {
		branch := git.Open(l.Checkouts.Main, ext.CallerOf(ctx).Env).NowCalled(ctx, s.Ref.Ref)
		release, err := l.Journal.HoldBranch(ctx, branch, progress)
		if err != nil {
			return undo, err
		}
		defer release()
		// It may have grown, or been undone, meanwhile.
		if s, err = l.Journal.Get(s.ID); err != nil {
			return undo, err
		}
		s.Ref.Ref = branch
	}
	if s.Undone {
		return undo, change.UndoneAlready(s)
	}
	p := &journal.Plan{Step: journal.Step{Kind: ext.UndoUndo, Undoes: s.ID, Title: "Undo: " + s.Title}, Progress: progress}
	if title, again := strings.CutPrefix(s.Title, "Undo: "); again {
		p.Title = title
	}
	if p.Checkout, err = l.Checkouts.At(ctx, s.Root); err != nil {
		return undo, err
	}
	release, err := l.claimTasks(ctx, s)
	if err != nil {
		return undo, err
	}
	defer release()
	if p.Tasks, err = l.shiftsBack(ctx, p.Checkout.Repo(ctx), s); err != nil {
		return undo, fmt.Errorf("cannot undo %s: %w", s.ID, err)
	}
	if s.Exchange != nil {
		err = l.undoExchange(ctx, s, p)
	} else {
		err = l.Changes.Undo(ctx, s, p)
	}
	return p.Step, err
}

// stepMeant finds a step by its own id, or the latest of a review or a task, or the latest in the caller's checkout.
func (l *Lander) stepMeant(ctx context.Context, id string) (journal.Step, error) {
	here, err := l.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return journal.Step{}, err
	}
	all, err := l.Journal.Steps()
	if err != nil {
		return journal.Step{}, err
	}
	for _, s := range all {
		if id != "" && l.landedFor(s, id) {
			return s, nil
		}
		if id == "" && !s.ByName && (s.Root == here.Root || l.Changes.IsIn(s.Review, here)) || id != "" && s.Concerns(id) {
			return s, nil
		}
	}
	if id == "" {
		return journal.Step{}, ext.Errorf(ext.NotFound, "there is nothing to undo")
	}
	return journal.Step{}, ext.Errorf(ext.NotFound, "there is nothing to undo for %s; `lanehand undo --list` shows the steps", id)
}

// landedFor reports whether a step has landed, or undone, a task of the queue or the goal with a name.
func (l *Lander) landedFor(s journal.Step, name string) bool {
	return slices.ContainsFunc(s.Tasks, func(shift task.Shift) bool {
		t, goal := l.Board.Now().Task(shift.Task), l.Board.Now().Goal(name)
		return t != nil && (strings.EqualFold(t.Queue, name) || goal != nil && t.Goal == goal.ID)
	})
}

// claimTasks puts a step's tasks in their landing phase, in the states that they have now.
func (l *Lander) claimTasks(ctx context.Context, s journal.Step) (release func(), err error) {
	begin, end := map[string]task.Event{}, map[string]task.Event{}
	for _, shift := range s.Tasks {
		if err := l.Changes.Follow(ctx, shift.Task); err != nil {
			return nil, err
		}
		begin[shift.Task] = task.Claimed{Doing: "being undone", In: l.Board.Now().Task(shift.Task).State}
		end[shift.Task] = task.Released{}
	}
	return func() { _ = l.Board.Mark(end) }, l.Board.Mark(begin)
}

// shiftsBack says what undoing a step does to its tasks.
func (l *Lander) shiftsBack(ctx context.Context, repo git.Repo, s journal.Step) (shifts []task.Shift, err error) {
	for _, shift := range s.Tasks {
		t := l.Board.Now().Task(shift.Task)
		back, err := shift.Back(t)
		if err != nil {
			return nil, err
		}
		if !t.Run.Here && (shift.ByAgent() || t.Closed() && back.To.State == ext.TaskReview) {
			if err := l.regain(ctx, repo, t, shift, &back.To); err != nil {
				return nil, err
			}
		}
		shifts = append(shifts, back)
	}
	return shifts, l.findBuiltOn(ctx, repo, s, shifts)
}

// regain gives a task back the work that a shift landed. After a commit of the agent's, or if the task's own commits
// have been let go, that is made from the commit which is undone.
func (l *Lander) regain(ctx context.Context, repo git.Repo, t *task.Task, landed task.Shift, to *task.Standing) error {
	commit := landed.To.Commit
	last, _ := repo.Resolve(ctx, cmp.Or(to.Reviewed, to.Head)+"^{commit}")
	if last != "" && !landed.ByAgent() {
		return repo.Pin(ctx, map[string]string{t.Pin(): last})
	}
	if commit == "" || landed.To.Kept {
		return ext.Errorf(ext.NotFound, "the work of %s is no longer stored, and would be lost", t.ID)
	}
	head := commit
	if last != "" && to.Base != to.Head {
		reviewed, err := l.Changes.Reviewed(ctx, t.ID)
		if err != nil {
			return err
		}
		rest, err := repo.Carry(ctx, to.Base, cmp.Or(reviewed, to.Head), commit)
		if err != nil {
			return err
		}
		if head, err = repo.Note(ctx, rest.Tree, commit, t.ID+": "+t.Title()); err != nil {
			return err
		}
	}
	base, err := repo.Resolve(ctx, commit+"^")
	to.Base, to.Head, to.Reviewed = base, head, ""
	to.Offers++
	return cmp.Or(err, repo.Pin(ctx, map[string]string{t.Pin(): head}))
}

// findBuiltOn notes the open tasks whose base has the commit of one that goes back to review.
func (l *Lander) findBuiltOn(ctx context.Context, repo git.Repo, s journal.Step, shifts []task.Shift) error {
	tasks := l.Board.Now()
	for _, later := range tasks.Tasks {
		if s.Ref == nil || len(shifts) == 0 || !later.HasChange() || s.Concerns(later.ID) {
			continue
		}
		// The step's commits are in order, so a base has all of them up to the last that it shares.
		shared, _ := repo.MergeBase(ctx, later.Run.Base, s.Ref.To)
		last := -1
		for i, shift := range shifts {
			if shared != "" && shift.From.Commit == shared {
				last = i
			}
		}
		for i := range shifts[:last+1] {
			if shifts[i].To.State == ext.TaskReview && later.Run.Order > tasks.Task(shifts[i].Task).Run.Order {
				shifts[i].Over = append(shifts[i].Over, later.ID)
			}
		}
	}
	return context.Cause(ctx)
}
