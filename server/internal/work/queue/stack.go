package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// stacker puts tasks' changes on top of one another. It works each out once, so a stack costs no more than its height.
type stacker struct {
	m       *Manager
	ctx     context.Context
	repo    git.Repo
	tips    map[string]string
	applied map[[2]string]applied
}

// applied is a commit with a task's change, and the files in which that did not merge.
type applied struct {
	commit    string
	conflicts []string
}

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
	id, text string
}

func (m *Manager) stacker(ctx context.Context) *stacker {
	return &stacker{m: m, ctx: ctx, repo: m.repo(ctx), tips: map[string]string{}, applied: map[[2]string]applied{}}
}

// place works out where a running task stands now.
func (s *stacker) place(t *task.Task) (p placement, err error) {
	if t.Guest != nil {
		return placement{base: t.Run.Base, head: t.Run.Head}, nil
	}
	if p, err = s.placeBase(t); err != nil || p.clash != nil && !t.HasChange() && !t.Run.Briefed {
		return p, err
	}
	// What it began on no longer fits together. That is for the earlier tasks to settle; this one stays where it is.
	if p.clash != nil {
		p = placement{base: t.Run.Base, stack: t.Run.Stack}
	}
	own, err := s.apply(t.ID, p.base)
	p.head, p.conflicts = own.commit, own.conflicts
	if err != nil || !t.HasChange() || p.head == t.Run.Head {
		return p, err
	}
	return p, s.pin(t, p.head)
}

func (s *stacker) pin(t *task.Task, head string) error {
	return s.repo.Pin(s.ctx, map[string]string{t.Pin(): head, t.Pin() + "-before": t.Run.Head})
}

func (s *stacker) tip(t *task.Task) (tip string, err error) {
	ref := t.Origin.Ref
	if s.tips[ref] == "" {
		s.tips[ref], err = s.repo.Resolve(s.ctx, ref)
	}
	if err == nil && s.tips[ref] == "" {
		s.tips[ref], err = s.repo.Resolve(s.ctx, s.m.FollowRename(s.ctx, ref))
	}
	if err == nil && s.tips[ref] == "" {
		err = ext.Errorf(ext.NotFound, "the branch %s, which %s is meant for, is gone; bring it back, or name another with "+
			"`lanehand task onto BRANCH %[2]s`, and retry", t.Origin.Branch(), t.ID)
	}
	return s.tips[ref], err
}

func (s *stacker) placeBase(t *task.Task) (p placement, err error) {
	// The board is read first. A task that lands meanwhile is then applied to a tip that has it, which does no harm.
	tasks := s.m.Board.Now()
	if p.base, err = s.tip(t); err != nil {
		return p, err
	}
	var leftOut []string
	for _, under := range tasks.Under(t) {
		if slices.ContainsFunc(under.Run.Stack, func(id string) bool { return slices.Contains(leftOut, id) }) {
			leftOut = append(leftOut, under.ID)
			continue
		}
		switch work, err := s.apply(under.ID, p.base); {
		case err != nil:
			return p, err
		case len(work.conflicts) == 0:
			p.base, p.stack = work.commit, append(p.stack, under.ID)
		// One that is meant for another branch may fit that, and would then come back unchanged for ever.
		case under.Origin.Ref == t.Origin.Ref && (t.Run.Briefed || tasks.Needs(t, under)):
			p.clash = &clash{under.ID, s.conflictText(under.ID, p.base, work.conflicts)}
			return p, nil
		default:
			leftOut = append(leftOut, under.ID)
		}
	}
	if len(leftOut) > 0 {
		p.notes = []string{fmt.Sprintf("It does not build on %s, which no longer fits the branch.", strings.Join(leftOut, ", "))}
	}
	s.addLanded(tasks, t, &p)
	return p, context.Cause(s.ctx)
}

// addLanded brings in the dependencies that are done, but landed on another branch or were kept without a commit.
func (s *stacker) addLanded(tasks *task.Board, t *task.Task, p *placement) {
	for _, id := range t.After {
		d := tasks.Task(id)
		if d.State != ext.TaskDone || d.Run.Head == d.Run.Base || d.Origin.Ref == t.Origin.Ref && !d.Run.Kept {
			continue
		}
		if work, err := s.apply(id, p.base); err == nil && len(work.conflicts) == 0 {
			p.base = work.commit
			continue
		}
		p.notes = append(p.notes,
			fmt.Sprintf("%s is not on %s and does not apply there, so its change is not included.", id, t.Origin.Branch()))
	}
}

// apply returns a commit that is onto with a task's change, as its review has left it.
func (s *stacker) apply(id, onto string) (work applied, err error) {
	key := [2]string{id, onto}
	if work, known := s.applied[key]; known {
		return work, nil
	}
	if t := s.m.task(id); t.Run.Here && !t.Closed() {
		var live change.Work
		if live, err = s.m.Changes.WorkOf(s.ctx, t.Run.Session); err == nil {
			work, err = s.carry(t, live.Base, live.Head, "", onto)
		}
	} else {
		err = s.m.Changes.WithReviewed(s.ctx, id, func(t *task.Task, reviewed string) (err error) {
			work, err = s.carry(t, t.Run.Base, t.Run.Head, reviewed, onto)
			return err
		})
	}
	if err == nil {
		s.applied[key] = work
	}
	return work, err
}

// carry puts what lies between base and head, or else between base and reviewed, on top of onto.
func (s *stacker) carry(t *task.Task, base, head, reviewed, onto string) (applied, error) {
	if base == head {
		return applied{commit: onto}, nil
	}
	if reviewed == "" && base == onto {
		return applied{commit: head}, nil
	}
	carried, err := s.repo.Carry(s.ctx, base, cmp.Or(reviewed, head), onto)
	if err != nil {
		return applied{}, err
	}
	commit, err := s.repo.Note(s.ctx, carried.Tree, onto, t.ID+": "+t.Title())
	return applied{commit, carried.Conflicts}, err
}
