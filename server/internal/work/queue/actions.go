package queue

import (
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Do does one action to one task. origin is the checkout that it is readied or queued from.
func (e *Edit) Do(old *task.Task, command ext.TaskCommand, origin task.Origin) error {
	if !old.Allows(command.Action) {
		return refusal(old, command.Action)
	}
	t := *old
	t.Unseen = false
	// Work that has begun keeps the branch that it began on.
	if origin.Root != "" && t.Run.Order == 0 {
		t.Origin = origin
	}
	switch command.Action {
	case ext.DoSeen:
	case ext.DoDraft:
		t.State, t.Queue, t.Wanted, t.Result.Finished = ext.TaskDraft, "", false, 0
	case ext.DoReady:
		t.State, t.Queue, t.Wanted = ext.TaskReady, "", false
	case ext.DoDismiss:
		t.State = ext.TaskDismissed
	case ext.DoQueue:
		if err := e.enqueue(&t, command); err != nil {
			return err
		}
	case ext.DoStart, ext.DoRetry:
		t.SendBack()
		if why := e.Obstacle(&t); why != "" {
			return ext.Errorf(ext.Conflict, "%s cannot start yet: %s", t.ID, why)
		}
	case ext.DoMessage:
		if strings.TrimSpace(command.Text) == "" {
			return ext.Errorf(ext.Invalid, "the message is empty")
		}
		if err := ext.CheckText("the message, with those that wait,", strings.Join(t.Run.Messages, "")+command.Text); err != nil {
			return err
		}
		if t.Tell(command.Text); !t.Is(ext.TaskQueued, ext.TaskRunning) {
			t.SendBack()
		}
	case ext.DoCancel:
		if r := e.m.runners[t.ID]; r != nil {
			e.afterwards = append(e.afterwards, func() { r.cancel(errCancelled) })
		} else {
			t.Stop()
		}
	default:
		return ext.Errorf(ext.Invalid, "%q is not done through task/do", command.Action)
	}
	// Whatever failed may have kept the agent from ever getting the task.
	if old.Is(ext.TaskFailed, ext.TaskDismissed) {
		t.Run.Briefed = false
	}
	// An undo no longer decides the state of a task that has been given another.
	if t.State != old.State {
		t.Run.Step = ""
	}
	if e.caller.Role == ext.RoleUser && t.Is(ext.TaskQueued, ext.TaskReady) {
		e.m.callers[t.ID] = e.caller.Env
	}
	e.Change(old, func(stored *task.Task) { *stored = t })
	return nil
}

func (e *Edit) enqueue(t *task.Task, command ext.TaskCommand) error {
	q := e.Queue(command.Queue)
	if q == nil {
		// Without a repository there can be no worktree.
		created, err := e.SaveQueue(ext.QueueChanges{ID: command.Queue, Here: &e.m.Place.Private})
		if q = &created; err != nil {
			return err
		}
	}
	switch {
	case !q.Here && t.Origin.Branch() == "":
		return ext.Errorf(ext.Invalid, "a worktree needs a branch with a commit to start from and land on, and %s is on none; "+
			"commit or switch to a branch, or run `lanehand queue set %s --here`", t.Origin.Root, q.ID)
	case t.HasChange() && t.Run.Here != q.Here:
		return ext.Errorf(ext.Conflict, "%s has work that cannot move between a worktree and your checkout; choose a queue like its own", t.ID)
	}
	lane := slices.DeleteFunc(e.Lanes()[q.ID], func(other *task.Task) bool { return other.ID == t.ID })
	at := len(lane)
	if command.Before != "" {
		if at = slices.IndexFunc(lane, func(other *task.Task) bool { return strings.EqualFold(other.ID, command.Before) }); at < 0 {
			return ext.Errorf(ext.NotFound, "%s is not another task of the queue %s", command.Before, q.ID)
		}
	}
	t.State, t.Queue, t.Run.Here, t.Position = ext.TaskQueued, q.ID, q.Here, 1
	if at > 0 {
		t.Position = lane[at-1].Position + 1
	}
	for i, later := range lane[at:] {
		if position := t.Position + i + 1; later.Position < position {
			e.Change(later, func(later *task.Task) { later.Position = position })
		}
	}
	return nil
}
