package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/work/queue"
)

// What the Manager has tried on a task. Each is tried once, which is why it cannot loop.
const (
	triedMerge    = "merge"
	triedRetry    = "retry"
	triedConflict = "conflict"
	triedSize     = "size"
	triedTriage   = "triage"
	triedTest     = "test"
	// triedAnswer comes before the id of a question.
	triedAnswer = "answer "
)

func tried(t *task.Task, what string) bool { return slices.Contains(t.Tried, what) }

func try(e *queue.Edit, id, what string) *task.Task {
	return e.Amend(id, func(t *task.Task) { t.Tried = append(slices.Clone(t.Tried), what) })
}

// tidy does the chores that need no judgement: it merges findings that repeat, retries a failure, and sends a conflict back.
func (m *Manager) tidy(ctx context.Context, board *task.Board, halted string) error {
	due := func(board *task.Board, t *task.Task) string {
		what := ""
		switch {
		case t.Unseen:
			what = triedMerge
		case halted != "" || !t.Is(ext.TaskFailed, ext.TaskWaiting) || !managed(board, t) || board.Queue(t.Queue).Paused:
		case t.State == ext.TaskFailed && !t.Run.Stopped:
			what = triedRetry
		case t.State == ext.TaskWaiting && t.Run.Question.Kind == ext.AskConflict:
			what = triedConflict
		}
		if tried(t, what) {
			return ""
		}
		return what
	}
	if !slices.ContainsFunc(board.Tasks, func(t *task.Task) bool { return due(board, t) != "" }) {
		return nil
	}
	return m.tasks.Edit(ctx, "manager/tidy", func(e *queue.Edit) (err error) {
		for _, t := range e.Tasks {
			if what := due(e.Board, t); what != "" {
				err = errors.Join(err, chore(e, try(e, t.ID, what), what))
			}
		}
		return err
	})
}

func chore(e *queue.Edit, t *task.Task, what string) (err error) {
	done := ext.ManagerChange{By: byScheduler, Task: t.ID}
	switch what {
	case triedMerge:
		at := slices.IndexFunc(e.Tasks[:t.Number-1], func(earlier *task.Task) bool { return !earlier.Closed() && task.Alike(earlier.Prompt, t.Prompt) })
		if at < 0 {
			return nil
		}
		done.Reason = "the two say the same"
		done.Text, err = merge(e, t, e.Tasks[at])
	case triedRetry:
		if e.Do(t.ID, ext.TaskCommand{Action: ext.DoRetry}, task.Origin{}) != nil {
			return nil //nolint:nilerr // the user has dealt with it meanwhile
		}
		done.Text, done.Reason = "Retried "+t.ID, fmt.Sprintf("it failed for the first time: %.200s", t.Detail)
	case triedConflict:
		done.Text, done.Reason = "Sent "+t.ID+" back to its agent", t.Run.Question.Text
		err = e.Answer(t, ext.Answer{Reply: ext.ReplyAllow})
	}
	return errors.Join(err, record(e, t, done))
}

func merge(e *queue.Edit, duplicate, into *task.Task) (string, error) {
	dismiss := ext.TaskCommand{Action: ext.DoDismiss, Text: "It repeats " + into.ID + "."}
	return "Merged " + duplicate.ID + " into " + into.ID, e.Do(duplicate.ID, dismiss, task.Origin{})
}

// activity is the last sign of life from a running task.
type activity struct {
	sign  string
	since time.Time
	told  bool
}

// watch tells the user of tasks whose agents have gone quiet, and returns when to look again.
func (m *Manager) watch(board *task.Board, rules settings.Manager) (again time.Duration) {
	patience, _ := time.ParseDuration(rules.StallAfter)
	watched := map[string]activity{}
	for _, t := range board.Tasks {
		if t.State != ext.TaskRunning || !managed(board, t) {
			continue
		}
		now := activity{since: time.Now()}
		again = patience / 4
		s, err := m.Sessions.Get(t.Run.Session)
		if err != nil || s.View().State != ext.SessionRunning {
			continue
		}
		if last, _ := s.Entries(ext.EntryRange{Limit: 1}); len(last.Entries) > 0 {
			now.sign = fmt.Sprint(last.Entries[0].Index, last.Entries[0].Version)
		}
		if old := m.activity[t.ID]; old.sign == now.sign && now.sign != "" {
			now = old
		}
		if !now.told && time.Since(now.since) >= patience {
			now.told = true
			note := "Its agent showed no sign of life for " + rules.StallAfter + "."
			m.notify("%s may have stalled. %s", t.ID, note)
			_ = m.tasks.Edit(m.ctx, "manager/stall", func(e *queue.Edit) error {
				e.Amend(t.ID, func(t *task.Task) { t.Note(note) })
				return nil
			})
		}
		watched[t.ID] = now
	}
	m.activity = watched
	return again
}
