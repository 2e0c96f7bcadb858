package task

import (
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Event is something that happens to a task. Nothing else changes a task's state.
type Event interface {
	// apply changes a copy of the task, or says why its state does not allow that.
	apply(t *Task) error
}

// Apply returns a task as an event leaves it. While a task lands, only the landing's own events are allowed.
func Apply(old *Task, event Event) (*Task, error) {
	switch event.(type) {
	case Shift, Released:
	default:
		if old.Landing != "" {
			return nil, Underway(old.ID, old.Landing)
		}
	}
	t := *old
	if err := event.apply(&t); err != nil {
		return nil, err
	}
	if t.State == old.State {
		return &t, nil
	}
	if t.Detail == old.Detail {
		t.Detail = ""
	}
	if t.State != ext.TaskWaiting {
		t.Run.Question = nil
	}
	if t.State != ext.TaskRunning {
		t.Run.Errand = nil
	}
	if t.State != ext.TaskReview {
		t.Run.Due = false
	}
	if t.Closed() {
		t.Unseen = false
	} else {
		t.Result.Finished = 0
	}
	// Whatever failed may have kept the agent from ever getting the task.
	if old.Is(ext.TaskFailed, ext.TaskDismissed) && t.State != ext.TaskReview {
		t.Run.Briefed = false
	}
	return &t, nil
}

// Underway refuses a command on a task or a review that is being committed or undone.
func Underway(id, doing string) error {
	return ext.Errorf(ext.Conflict, "%s is %s; try again once that has ended", id, doing)
}

// require refuses an event in any other state than these.
func (t *Task) require(states ...ext.TaskState) error {
	if t.Is(states...) {
		return nil
	}
	if t.State == ext.TaskWaiting {
		return ext.Errorf(ext.Conflict, "%s waits for an answer to %s: %s", t.ID, t.Run.Question.ID, t.Run.Question.Text)
	}
	return ext.Errorf(ext.Conflict, "%s is not in %s; it is in the state %s", t.ID, states[0], t.State)
}

// Permit refuses an action that is not one of Actions.
func (t *Task) Permit(action ext.TaskAction) error {
	if t.Landing != "" {
		return Underway(t.ID, t.Landing)
	}
	if t.Allows(action) {
		return nil
	}
	var allowed []string
	for _, other := range t.Actions() {
		allowed = append(allowed, string(other))
	}
	if len(allowed) == 0 {
		allowed = []string{"nothing more"}
	}
	return ext.Errorf(ext.Conflict, "%s is in the state %s, which does not allow %q; it allows: %s",
		t.ID, t.State, action, strings.Join(allowed, ", "))
}

// sendBack has the task run again as soon as its queue is free.
func (t *Task) sendBack() {
	t.State = ext.TaskQueued
	t.Wanted = true
}

// stop fails the task at the user's wish.
func (t *Task) stop() {
	t.State = ext.TaskFailed
	t.Wanted = false
	t.Run.Stopped = true
	t.Detail = "Stopped by you. Its work so far is kept."
}

// Tell adds to what the agent gets when it next runs.
func (t *Task) Tell(message string) { t.Run.Messages = append(slices.Clone(t.Run.Messages), message) }
