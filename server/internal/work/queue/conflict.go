package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
)

// conflict has a task in review wait for the user to send it back. It is then reworked on top of the stack.
func (e *Edit) conflict(id string, stack []string, text string) error {
	if err := e.ask(id, ext.AskConflict, text); err != nil {
		return err
	}
	e.Amend(id, func(t *task.Task) { t.StandOn(stack...) })
	return nil
}

const conflictsIn = " conflicts in "

func isFlagged(t *task.Task) bool { return strings.HasPrefix(t.Detail, t.ID+conflictsIn) }

// conflictText says why a task's change does not go on top of a commit.
func (s *stacker) conflictText(id, onto string, paths []string) string {
	tasks := s.m.Board.Now()
	t := tasks.Task(id)
	if needed := tasks.Dismissed(t); len(needed) > 0 {
		return fmt.Sprintf("%s needs %s, which you dismissed: it changes that work in %s.",
			id, strings.Join(needed, ", "), prompt.Listed(paths))
	}
	return fmt.Sprintf("%s%s%s with %s.", id, conflictsIn, prompt.Listed(paths), s.rival(tasks, t, onto, paths))
}

// rival names the task or the commit that has last changed some of a task's files, on the way to a commit.
func (s *stacker) rival(tasks *task.Board, t *task.Task, onto string, paths []string) string {
	commit, subject, _ := s.repo.LastToChange(s.ctx, t.Run.Base, onto, paths)
	if commit == "" {
		return "what " + t.Origin.Branch() + " has now"
	}
	for _, other := range tasks.Tasks {
		if other.Result.Commit == commit || other.Run.Head == commit || subject == other.ID+": "+other.Title() {
			return fmt.Sprintf("%s (%s)", other.ID, other.Title())
		}
	}
	return fmt.Sprintf("the commit %.7s (%s)", commit, subject)
}

// flagRivals sees whether tasks in review fit their branch: those that share a file with some that have landed, and those that did not fit.
func (m *Manager) flagRivals(ctx context.Context, ids []string) {
	tasks, landed := m.Board.Now(), map[string]bool{}
	for _, id := range ids {
		if t := tasks.Task(id); t.State == ext.TaskDone {
			for _, path := range t.Result.Changed {
				landed[path] = true
			}
		}
	}
	s := m.stacker(ctx)
	for _, t := range tasks.Tasks {
		if t.State != ext.TaskReview {
			continue
		}
		if isFlagged(t) || slices.ContainsFunc(t.Result.Changed, func(path string) bool { return landed[path] }) {
			m.warn("cannot tell whether "+t.ID+" still fits", s.flag(t))
		}
	}
}

// Conflict says why a task in review does not fit its branch, or returns "". It looks again if the branch has moved.
func (m *Manager) Conflict(ctx context.Context, id string) string {
	tasks := m.Board.Now()
	t := tasks.Task(id)
	if t == nil || t.State != ext.TaskReview || t.Run.Here {
		return ""
	}
	s := m.stacker(ctx)
	// Reading a review never waits for a landing.
	landing := slices.ContainsFunc(tasks.Under(t), func(under *task.Task) bool { return under.Landing != "" })
	if tip, err := s.tip(t); err == nil && !landing {
		if last, _ := m.fitted.Swap(id, tip); last != tip {
			m.warn("cannot tell whether "+id+" still fits", s.flag(t))
		}
	}
	if t = m.task(id); isFlagged(t) {
		return t.Detail
	}
	return ""
}

// flag leaves a task where it is, since moving one that fits would change a review that the user may be reading.
func (s *stacker) flag(t *task.Task) error {
	if t.Run.Here || t.Landing != "" || t.Detail != "" && !isFlagged(t) {
		return nil
	}
	p, err := s.placeBase(t)
	if err != nil || p.clash != nil {
		return err
	}
	work, err := s.apply(t.ID, p.base)
	why := ""
	if len(work.conflicts) > 0 {
		why = s.conflictText(t.ID, p.base, work.conflicts)
	}
	if err != nil || why == t.Detail || s.m.task(t.ID).State != ext.TaskReview {
		return err
	}
	return s.m.apply(s.ctx, "task/unfit", t.ID, task.Unfit{Why: why})
}
