package manager

import (
	"context"
	"errors"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/work/queue"
)

// errMoved abandons an edit that was worked out for an earlier board. The change that moved it brings another look.
var errMoved = errors.New("the board has changed")

// place starts the ready tasks that can run now, and says why the others wait.
func (m *Manager) place(ctx context.Context, board *task.Board, loaded settings.Loaded, halted string) error {
	if !slices.ContainsFunc(board.Tasks, func(t *task.Task) bool { return t.State == ext.TaskReady }) {
		m.tasks.Explain(board, map[string]queue.Wait{})
		return nil
	}
	limits := queue.LimitsOf(loaded.Settings)
	overlap, stuck := m.overlap(ctx), map[string]bool{}
	held := func(t *task.Task) string {
		switch stuck[t.ID] = true; {
		case halted != "":
			return "the Manager has stopped: " + halted
		case t.Origin.Branch() == "":
			return "it was marked ready from no branch with a commit"
		}
		if stuck[t.ID] = false; m.awaitsSizing(ctx, t) {
			return "the Manager's agent is sizing it up"
		}
		return ""
	}
	placing := board.Place(limits, overlap, held)
	if len(placing.Placements) == 0 {
		// With nothing under way, whatever holds a task up will not pass by itself.
		idle := !m.Busy() && !m.tasks.Busy()
		waits := map[string]queue.Wait{}
		for id, why := range placing.Waits {
			waits[id] = queue.Wait{Why: why, NeedsUser: stuck[id] || idle}
		}
		m.tasks.Explain(board, waits)
		return nil
	}
	err := m.tasks.Edit(ctx, "manager/place", func(e *queue.Edit) error {
		// Footprints are known by now, so this is quick.
		placements := e.Place(limits, overlap, held).Placements
		for _, p := range placements {
			if err := placeOne(e, p); err != nil {
				return err
			}
		}
		if len(placements) == 0 {
			return errMoved
		}
		return nil
	})
	if errors.Is(err, errMoved) {
		return nil
	}
	if err == nil && m.snapshot().Placed == 0 {
		err = m.save(ctx, func(s *state) { s.Placed = time.Now().UnixMilli() })
	}
	return err
}

func placeOne(e *queue.Edit, p task.Placement) error {
	if e.Queue(p.Queue) == nil {
		e.PutQueue(task.Queue{ID: p.Queue, Managed: true, Worker: p.Worker})
	}
	e.Amend(p.Task.ID, func(t *task.Task) {
		if t.Run.Order == 0 {
			t.Run.Stack = p.On
		}
	})
	if err := e.Do(p.Task.ID, ext.TaskCommand{Action: ext.DoQueue, Queue: p.Queue}, task.Origin{}); err != nil {
		return err
	}
	return record(e, p.Task, ext.ManagerChange{By: byScheduler, Task: p.Task.ID, Text: "Placed " + p.Task.ID + " in " + p.Queue, Reason: p.Reason})
}
