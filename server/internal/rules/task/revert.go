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
}

// Facets returns the task's own.
func (t *Task) Facets() Facets {
	return Facets{t.State, t.Queue, t.Unseen, t.After, t.Options.Files, t.Options.Priority, t.Run.Question, len(t.Run.Messages)}
}

// Revert returns a task without one change, leaving all that has happened to it since. before is nil for a change that
// created it. If that cannot be, it says why.
func (b *Board) Revert(id string, before *Facets, after Facets) (_ *Task, stands string) {
	t := *b.Task(id)
	if before == nil {
		if t.Run.Order > 0 || t.Closed() {
			return nil, fmt.Sprintf("%s has gone on, and is now in the state %s", id, t.State)
		}
		if dependent := find(b.Tasks, func(other *Task) bool { return !other.Closed() && slices.Contains(other.After, id) }); dependent != nil {
			return nil, fmt.Sprintf("%s comes after %s; revert or change that first", dependent.ID, id)
		}
		t.State = ext.TaskDismissed
		return &t, ""
	}
	if before.State != after.State {
		if t.State != after.State || t.Queue != after.Queue || len(t.Run.Messages) != after.Messages {
			return nil, fmt.Sprintf("%s has gone on, and is now in the state %s", id, t.State)
		}
		t.State, t.Queue, t.Wanted, t.Run.Question, t.Run.Messages = before.State, before.Queue, false, before.Question, t.Run.Messages[:before.Messages]
		// A ready task would be placed again at once.
		if t.Result.Finished = 0; t.State == ext.TaskReady {
			t.State = ext.TaskDraft
		}
	}
	switch {
	case !restore(&t.Options.Files, before.Files, after.Files), !restore(&t.Options.Priority, before.Priority, after.Priority),
		!restore(&t.After, before.After, after.After), !restore(&t.Unseen, before.Unseen, after.Unseen):
		return nil, id + " has been changed in the same way since"
	case t.Unseen && t.State != ext.TaskDraft:
		return nil, fmt.Sprintf("%s has gone on, and is now in the state %s", id, t.State)
	}
	if _, err := b.CheckAfter(id, t.After); err != nil {
		return nil, err.Error()
	}
	return &t, ""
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
