package board

import (
	"errors"
	"slices"

	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// Edit is a change to the board under way.
type Edit struct {
	*task.Board
	// Tx is for other records that belong to the change.
	Tx     *store.Tx
	writes []func(*store.Tx) error
}

// Apply has an event happen to a task.
func (e *Edit) Apply(id string, event task.Event) error {
	t, err := task.Apply(e.Task(id), event)
	if err == nil {
		e.PutTask(t)
	}
	return err
}

// Amend changes what is known about a task, and returns the result. It cannot change the task's state.
func (e *Edit) Amend(id string, amend func(*task.Task)) *task.Task {
	t := *e.Task(id)
	amend(&t)
	if t.State != e.Task(id).State {
		panic("only an event changes the state of a task")
	}
	e.PutTask(&t)
	return &t
}

// PutTask adds the next task, or replaces one in the same state.
func (e *Edit) PutTask(t *task.Task) {
	e.Put(t)
	// Only the last version of a task is written, however many events it went through.
	e.writes = append(e.writes, func(tx *store.Tx) error {
		if e.Task(t.ID) != t {
			return nil
		}
		return tasks.Put(tx, t.ID, t)
	})
}

// PutGoal adds or replaces a goal.
func (e *Edit) PutGoal(goal task.Goal) {
	e.Goals = put(e.Goals, &goal, func(g *task.Goal) bool { return g.ID == goal.ID })
	e.writes = append(e.writes, func(tx *store.Tx) error { return goals.Put(tx, goal.ID, &goal) })
}

// PutQueue adds or replaces a queue.
func (e *Edit) PutQueue(queue task.Queue) {
	e.Queues = put(e.Queues, &queue, func(q *task.Queue) bool { return q.ID == queue.ID })
	e.writes = append(e.writes, func(tx *store.Tx) error { return queues.Put(tx, queue.ID, &queue) })
}

// DropGoal removes a goal.
func (e *Edit) DropGoal(id string) {
	e.Goals = slices.DeleteFunc(e.Goals, func(g *task.Goal) bool { return g.ID == id })
	e.writes = append(e.writes, func(tx *store.Tx) error { return goals.Delete(tx, id) })
}

// DropQueue removes a queue.
func (e *Edit) DropQueue(id string) {
	e.Queues = slices.DeleteFunc(e.Queues, func(q *task.Queue) bool { return q.ID == id })
	e.writes = append(e.writes, func(tx *store.Tx) error { return queues.Delete(tx, id) })
}

// shift also brings back the queue of a task that reopens, and its place beneath those that were built on it.
func (e *Edit) shift(shift task.Shift) error {
	if err := e.Apply(shift.Task, shift); err != nil {
		return err
	}
	if t := e.Task(shift.Task); !t.Closed() && e.Queue(t.Queue) == nil {
		e.PutQueue(task.Queue{ID: t.Queue, Here: t.Run.Here})
	}
	for _, id := range shift.Over {
		e.Amend(id, func(t *task.Task) { t.StandOn(shift.Task) })
	}
	return nil
}

func (e *Edit) write(tx *store.Tx) (err error) {
	for _, write := range e.writes {
		err = errors.Join(err, write(tx))
	}
	return err
}

func put[T any](items []*T, item *T, same func(*T) bool) []*T {
	if at := slices.IndexFunc(items, same); at >= 0 {
		items[at] = item
		return items
	}
	return append(items, item)
}
