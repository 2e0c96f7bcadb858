package manager

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/queue"
)

// Who makes a change.
const (
	byScheduler = "scheduler"
	byAgent     = "agent"
)

// change is one thing done to one task, with what it takes to revert it.
type change struct {
	ext.ManagerChange
	// Before is nil for a task that the change created.
	Before *task.Facets `json:"before,omitzero"`
	After  task.Facets  `json:"after"`
}

var changes = store.Table[change]("managerChange")

// record stores what an edit has done to a task. old is the task as it was, or nil for a new one.
func record(e *queue.Edit, old *task.Task, done ext.ManagerChange) (err error) {
	c := change{ManagerChange: done, After: e.Task(done.Task).Facets()}
	if old != nil {
		c.Before = new(old.Facets())
	}
	if c.ID, err = e.Tx.NextID("M"); err != nil {
		return err
	}
	c.At = time.Now().UnixMilli()
	return changes.Put(e.Tx, c.ID, c)
}

func (c change) reverted() task.Reverted {
	return task.Reverted{Before: c.Before, After: c.After, At: time.Now().UnixMilli()}
}

func (c change) view(board *task.Board) ext.ManagerChange {
	c.Stands = board.Stands(c.Task, c.reverted())
	if c.Reverted {
		c.Stands = "it has been reverted"
	}
	return c.ManagerChange
}

// shownChanges bounds a list. Older ones can still be reverted by their id.
const shownChanges = 500

// Changes lists the latest changes since a time, newest first.
func (m *Manager) Changes(since int64) (views []ext.ManagerChange, err error) {
	all, err := changes.Latest(m.Store, shownChanges)
	board := m.Board.Now()
	for _, c := range slices.Backward(all) {
		if c.At >= since && board.Task(c.Task) != nil {
			views = append(views, c.view(board))
		}
	}
	return views, err
}

// Revert takes one change back.
func (m *Manager) Revert(ctx context.Context, ref ext.TaskRef) (view ext.ManagerChange, err error) {
	err = m.tasks.Edit(ctx, "manager/revert", func(e *queue.Edit) error {
		c, err := changes.Get(e.Tx, strings.ToUpper(ref.ID))
		if errors.Is(err, store.ErrMissing) {
			err = ext.Errorf(ext.NotFound, "there is no change %q; `lanehand manager changes` lists them", ref.ID)
		}
		if err != nil {
			return err
		}
		if stands := c.view(e.Board).Stands; stands != "" {
			return ext.Errorf(ext.Conflict, "%s cannot be reverted: %s", c.ID, stands)
		}
		if err := e.Apply(c.Task, c.reverted()); err != nil {
			return err
		}
		c.Reverted = true
		view = c.view(e.Board)
		return changes.Put(e.Tx, c.ID, c)
	})
	return view, err
}
