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

// conflictText says why a task's change does not go on top of a commit.
func (s *stacker) conflictText(id, onto string, paths []string) string {
	tasks := s.m.Board.Now()
	t := tasks.Task(id)
	if needed := tasks.Dismissed(t); len(needed) > 0 {
		return fmt.Sprintf("%s needs %s, which you dismissed: it changes that work in %s.",
			id, strings.Join(needed, ", "), prompt.Listed(paths))
	}
	return fmt.Sprintf("%s conflicts in %s with %s.", id, prompt.Listed(paths), s.rival(tasks, t, onto, paths))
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

// flagRivals marks the tasks in review that no longer fit their branch, among those that share a file with some that have landed.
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
		if t.State == ext.TaskReview && slices.ContainsFunc(t.Result.Changed, func(path string) bool { return landed[path] }) {
			m.warn("cannot tell whether "+t.ID+" still fits", s.flag(t))
		}
	}
}

// flag leaves a task where it is, since moving one that fits would change a review that the user may be reading.
func (s *stacker) flag(t *task.Task) error {
	if t.Run.Here || t.Landing != "" || t.Detail != "" {
		return nil
	}
	p, err := s.placeBase(t)
	if err != nil || p.clash != nil {
		return err
	}
	work, err := s.apply(t.ID, p.base)
	if err != nil || len(work.conflicts) == 0 {
		return err
	}
	return s.m.apply(s.ctx, "task/unfit", t.ID, task.Unfit{Why: s.conflictText(t.ID, p.base, work.conflicts)})
}
