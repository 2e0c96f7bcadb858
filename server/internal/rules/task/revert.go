package task

import (
	"fmt"
	"reflect"
	"slices"

	ext "lanehand/protocol-ext"
)

// Facets are the parts of a task that the Manager changes.
type Facets struct {
	State    ext.TaskState `json:"state"`
	Queue    string        `json:"queue,omitzero"`
	Unseen   bool          `json:"unseen,omitzero"`
	After    []string      `json:"after,omitzero"`
	Files    []string      `json:"files,omitzero"`
	Priority int           `json:"priority,omitzero"`
	Question *Question     `json:"question,omitzero"`
	// Messages counts those that wait for its agent.
	Messages int `json:"messages,omitzero"`
	// Ended is when its last run ended.
	Ended int64 `json:"ended,omitzero"`
}

// Facets returns the task's own.
func (t *Task) Facets() Facets {
	return Facets{
		State: t.State, Queue: t.Queue, Unseen: t.Unseen, After: t.After, Files: t.Options.Files, Priority: t.Options.Priority,
		Question: t.Run.Question, Messages: len(t.Run.Messages), Ended: t.Run.Ended,
	}
}

// Reverted takes one of the Manager's changes back, and leaves all that has happened to the task since.
type Reverted struct {
	// Before is nil for a change that created the task.
	Before *Facets
	After  Facets
	At     int64
}

// Stands says why a change cannot be reverted, or returns "".
func (b *Board) Stands(id string, r Reverted) string {
	t, err := Apply(b.Task(id), r)
	if err == nil {
		_, err = b.CheckAfter(id, t.After)
	}
	if err != nil {
		return err.Error()
	}
	dependent := find(b.Tasks, func(other *Task) bool { return !other.Closed() && slices.Contains(other.After, id) })
	if r.Before == nil && dependent != nil {
		return fmt.Sprintf("%s comes after %s; revert or change that first", dependent.ID, id)
	}
	return ""
}

func (r Reverted) apply(t *Task) error {
	before, after := r.Before, r.After
	goneOn := fmt.Errorf("%s has gone on, and is now in the state %s", t.ID, t.State)
	if before == nil {
		if t.Run.Order > 0 || t.Closed() {
			return goneOn
		}
		t.State, t.Result.Finished = ext.TaskDismissed, r.At
		return nil
	}
	if before.State != after.State {
		if t.State != after.State || t.Queue != after.Queue || len(t.Run.Messages) != after.Messages || t.Run.Ended != after.Ended {
			return goneOn
		}
		t.State, t.Queue = before.State, before.Queue
		t.Wanted = false
		t.Run.Question = before.Question
		t.Run.Messages = t.Run.Messages[:before.Messages]
		// A ready task would be placed again at once.
		if t.State == ext.TaskReady {
			t.State = ext.TaskDraft
		}
	}
	restored := restore(&t.Options.Files, before.Files, after.Files) &&
		restore(&t.Options.Priority, before.Priority, after.Priority) &&
		restore(&t.After, before.After, after.After) &&
		restore(&t.Unseen, before.Unseen, after.Unseen)
	if !restored {
		return fmt.Errorf("%s has been changed in the same way since", t.ID)
	}
	if t.Unseen && t.State != ext.TaskDraft {
		return goneOn
	}
	return nil
}

// restore puts a value back if the change altered it, and is false if something else has since.
func restore[T any](now *T, before, after T) bool {
	if reflect.DeepEqual(before, after) {
		return true
	}
	same := reflect.DeepEqual(*now, after)
	*now = before
	return same
}
