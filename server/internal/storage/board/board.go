// Package board keeps the tasks, goals and queues of a repository, in memory and in the store.
package board

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// Keeper holds the board. Reading it takes no lock. editing lets one change be made at a time, and is held across
// the write to the store but never across git.
type Keeper struct {
	store   *store.Store
	events  ext.Publisher
	editing sync.Mutex
	now     atomic.Pointer[edition]
}

// edition is the board between two changes. The next change closes its channel.
type edition struct {
	board   *task.Board
	changed chan struct{}
}

var (
	tasks  = store.Table[*task.Task]("task")
	goals  = store.Table[*task.Goal]("goal")
	queues = store.Table[*task.Queue]("queue")
)

// Open loads the board.
func Open(db *store.Store, events ext.Publisher) (*Keeper, error) {
	var board task.Board
	var failures [4]error
	board.Tasks, failures[0] = tasks.All(db)
	board.Goals, failures[1] = goals.All(db)
	board.Queues, failures[2] = queues.All(db)
	board.Skipped, failures[3] = store.LastID(db, "T")
	k := &Keeper{store: db, events: events}
	k.now.Store(&edition{&board, make(chan struct{})})
	return k, errors.Join(failures[:]...)
}

// Now returns the board as it is.
func (k *Keeper) Now() *task.Board { return k.now.Load().board }

// Watch returns the board as it is, and a channel that closes when it changes.
func (k *Keeper) Watch() (*task.Board, <-chan struct{}) {
	now := k.now.Load()
	return now.board, now.changed
}

// Edit makes a change, which is stored whole before anyone sees it, or not at all.
func (k *Keeper) Edit(ctx context.Context, operation string, change func(*Edit) error) error {
	return k.edit(func(e *Edit) error {
		return k.store.Update(ctx, operation, func(tx *store.Tx) error {
			e.Tx = tx
			if err := change(e); err != nil {
				return err
			}
			return e.write(tx)
		})
	})
}

// Mark takes tasks into the landing phase or out of it, all or none. That is not stored, so a full disk cannot stop it.
func (k *Keeper) Mark(events map[string]task.Event) error {
	if len(events) == 0 {
		return nil
	}
	return k.edit(func(e *Edit) (err error) {
		for id, event := range events {
			err = errors.Join(err, e.Apply(id, event))
		}
		return err
	})
}

// Conclude records what a step has done to tasks, in one transaction with the rest of the step.
// Git has moved already, so the board follows even if the disk must catch up later.
func (k *Keeper) Conclude(ctx context.Context, operation string, shifts []task.Shift, rest func(*store.Tx) error) error {
	if len(shifts) == 0 {
		return k.store.Insist(ctx, operation, rest)
	}
	return k.edit(func(e *Edit) error {
		for _, shift := range shifts {
			if err := e.shift(shift); err != nil {
				return err
			}
		}
		return k.store.Insist(ctx, operation, func(tx *store.Tx) error { return errors.Join(e.write(tx), rest(tx)) })
	})
}

func (k *Keeper) edit(change func(*Edit) error) error {
	k.editing.Lock()
	defer k.editing.Unlock()
	e := &Edit{Board: k.Now().Clone()}
	if err := change(e); err != nil {
		return err
	}
	close(k.now.Swap(&edition{e.Board, make(chan struct{})}).changed)
	ext.BoardChanged.Publish(k.events, ext.None{})
	return nil
}
