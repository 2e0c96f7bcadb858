package task

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// Started has a queued task run. Its fields count only the first time.
type Started struct {
	Order int
	Stack []string
	Here  bool
	At    int64
}

func (s Started) apply(t *Task) error {
	if err := t.require(ext.TaskQueued); err != nil {
		return err
	}
	t.State = ext.TaskRunning
	t.Wanted, t.Run.Stopped = false, false
	if t.Run.Order == 0 {
		t.Run.Order, t.Run.Stack = s.Order, s.Stack
		t.Run.Here = s.Here
		t.Run.Started = s.At
	}
	return nil
}

// Failed ends a run with an error.
type Failed struct{ Why string }

func (f Failed) apply(t *Task) error {
	err := t.require(ext.TaskRunning)
	t.State, t.Detail = ext.TaskFailed, f.Why
	return err
}

// Requeued puts a running task back in its queue.
type Requeued struct {
	// Wanted has it go on as soon as the queue is free.
	Wanted bool
	// Unbegun has it take a new place among the tasks that have begun, as it could not start after all.
	Unbegun bool
}

func (r Requeued) apply(t *Task) error {
	err := t.require(ext.TaskRunning)
	t.State = ext.TaskQueued
	t.Wanted = r.Wanted
	if r.Unbegun {
		t.Run.Order, t.Run.Stack = 0, nil
	}
	return err
}

// Asked has a task wait for the user: a running one, or one in review that no longer fits.
type Asked Question

func (a Asked) apply(t *Task) error {
	from := ext.TaskRunning
	if a.Kind == ext.AskConflict {
		from = ext.TaskReview
	}
	err := t.require(from)
	t.State = ext.TaskWaiting
	t.Run.Question = new(Question(a))
	t.heedMessages()
	return err
}

// Offered ends a run whose work has passed its checks.
type Offered struct {
	Tests ext.Evidence
	// Evidence, Replies and LeftOut are as in Run.
	Evidence, Replies string
	LeftOut           []string
	// Due has the task land without review.
	Due bool
	At  int64
}

func (o Offered) apply(t *Task) error {
	err := t.require(ext.TaskRunning)
	t.State = ext.TaskReview
	t.Result.Tests, t.Result.TestState = o.Tests.Text, o.Tests.State
	t.Run.Evidence = o.Evidence
	t.Run.Offered = true
	t.Run.Offers++
	t.Run.Replies, t.Run.LeftOut = o.Replies, o.LeftOut
	t.Run.Due = o.Due
	t.Run.Waived, t.Run.Conflicts = false, nil
	switch {
	case t.heedMessages() || !t.Idle():
	case t.Result.Commit != "":
		t.State, t.Detail = ext.TaskDone, "It left nothing more to commit."
		t.Result.Finished = o.At
	default:
		t.Run.Due, t.Detail = false, "It changed nothing."
	}
	return err
}

// heedMessages sends the task back if a message came too late for its agent.
func (t *Task) heedMessages() bool {
	if len(t.Run.Messages) > 0 {
		t.sendBack()
	}
	return len(t.Run.Messages) > 0
}

// Restacked moves the work of a task in review to another base.
type Restacked struct {
	Base, Head string
	Stack      []string
	// Dismissed are the tasks that it no longer stands on for that reason.
	Dismissed []string
}

func (r Restacked) apply(t *Task) error {
	t.Run.Base, t.Run.Head, t.Run.Stack = r.Base, r.Head, r.Stack
	t.Need(r.Dismissed...)
	if !t.Idle() {
		t.Detail = ""
	}
	return t.require(ext.TaskReview)
}

// Unfit says why a task in review does not fit its branch. With no reason, it fits again.
type Unfit struct{ Why string }

func (u Unfit) apply(t *Task) error {
	t.Detail = u.Why
	return t.require(ext.TaskReview)
}

// Need adds to the dismissed tasks that this one was built on.
func (t *Task) Need(ids ...string) { t.Run.Needed = union(t.Run.Needed, ids) }

func union(have, more []string) []string {
	for _, id := range more {
		if !slices.Contains(have, id) {
			have = append(slices.Clone(have), id)
		}
	}
	return have
}

// StandOn adds to the tasks whose changes this one's base holds.
func (t *Task) StandOn(ids ...string) { t.Run.Stack = union(t.Run.Stack, ids) }
