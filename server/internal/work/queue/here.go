package queue

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// A task in the user's own checkout has no review of its own: its change is part of its session's.

// ReviewOf is the id of the review that holds a task's change.
func ReviewOf(t *task.Task) string {
	if t.Run.Here && t.Run.Session != "" {
		return t.Run.Session
	}
	return t.ID
}

// summarizeHere has a review in the user's checkout go by the reports of its tasks, not by their turns' last words.
func (m *Manager) summarizeHere(ctx context.Context, t *task.Task) error {
	if !t.Run.Here {
		return nil
	}
	var summaries []string
	board, _ := m.Board()
	for _, other := range board.Tasks {
		if (other.ID == t.ID || other.State == ext.TaskReview && ReviewOf(other) == ReviewOf(t)) && other.Result.Summary != "" {
			summaries = append(summaries, other.Result.Summary)
		}
	}
	return m.Checkouts.Summarize(ctx, ReviewOf(t), summaries)
}

// isAlone refuses to commit, unseen, a review that also holds the lines of a task that was given up or is unfinished.
func (m *Manager) isAlone(t *task.Task) error {
	board, _ := m.Board()
	for _, other := range board.Tasks {
		if other.ID != t.ID && ReviewOf(other) == ReviewOf(t) && !other.Is(ext.TaskReview, ext.TaskDone) && !other.Run.Settled && len(other.Result.Changed) > 0 {
			return ext.Errorf(ext.Conflict, "%s shares its session, and so its changes, with %s, which is %s; choose the hunks with `lanehand review walk %[1]s`", t.ID, other.ID, other.State)
		}
	}
	return nil
}
