package queue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Do does one action to one task. origin is the checkout that it is readied or queued from.
func (e *Edit) Do(id string, want ext.TaskCommand, origin task.Origin) error {
	t := e.Task(id)
	if err := t.Permit(want.Action); err != nil {
		return err
	}
	command := task.Command{Action: want.Action, Text: want.Text, Origin: origin, At: time.Now().UnixMilli()}
	switch want.Action {
	case ext.DoCancel:
		// The runner ends the task, once its agent has stopped.
		if r := e.m.runnerOf(id); r != nil && t.State == ext.TaskRunning {
			e.afterwards = append(e.afterwards, func() { r.cancel(errCancelled) })
			return nil
		}
	case ext.DoDismiss:
		command.Text = cmp.Or(command.Text, e.builtOn(t))
	case ext.DoQueue:
		if err := e.makeRoom(&command, id, want); err != nil {
			return err
		}
		queued := *t
		queued.Queue = command.Queue.ID
		command.Origin = origin.Toward(e.Chosen(&queued))
	}
	if err := e.Apply(id, command); err != nil || want.Action != ext.DoStart && want.Action != ext.DoRetry {
		return err
	}
	if why := e.Obstacle(e.Task(id)); why != "" {
		e.PutTask(t)
		return ext.Errorf(ext.Conflict, "%s cannot start yet: %s", id, why)
	}
	return nil
}

// makeRoom finds a command's place in a queue, which it creates if need be.
func (e *Edit) makeRoom(command *task.Command, id string, want ext.TaskCommand) error {
	if e.Queue(want.Queue) == nil {
		if _, err := e.SaveQueue(ext.QueueChanges{ID: want.Queue}); err != nil {
			return err
		}
	}
	command.Queue, command.Position = *e.Queue(want.Queue), 1
	lane := slices.DeleteFunc(e.Lanes()[command.Queue.ID], func(other *task.Task) bool { return other.ID == id })
	at := len(lane)
	if want.Before != "" {
		at = slices.IndexFunc(lane, func(other *task.Task) bool { return strings.EqualFold(other.ID, want.Before) })
	}
	if at < 0 {
		return ext.Errorf(ext.NotFound, "%s is not another task of the queue %s", want.Before, command.Queue.ID)
	}
	if at > 0 {
		command.Position = lane[at-1].Position + 1
	}
	for i, later := range lane[at:] {
		if position := command.Position + i + 1; later.Position < position {
			e.Amend(later.ID, func(later *task.Task) { later.Position = position })
		}
	}
	return nil
}

// builtOn names the open tasks that lose a task's work if it is dismissed, or is "".
func (e *Edit) builtOn(t *task.Task) string {
	var over []string
	for _, later := range e.Tasks {
		if t.HasChange() && !later.Closed() && slices.Contains(later.Run.Stack, t.ID) {
			over = append(over, later.ID)
		}
	}
	if len(over) == 0 {
		return ""
	}
	return "Built on it, and to be tested again without it: " + strings.Join(over, ", ") + "."
}
