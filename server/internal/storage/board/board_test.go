package board

import (
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

type unheard struct{}

func (unheard) Publish(string, any) {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a board with a task of the queue q in each state.
func open(t *testing.T, states ...ext.TaskState) *Keeper {
	t.Parallel()
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	k, err := Open(db, unheard{})
	must(t, err)
	must(t, k.Edit(t.Context(), "test", func(e *Edit) error {
		e.PutQueue(task.Queue{ID: "q"})
		for _, state := range states {
			id, number := e.NewID()
			e.PutTask(&task.Task{ID: id, Number: number, State: state, Queue: "q"})
		}
		return nil
	}))
	return k
}

func stored(t *testing.T, k *Keeper) *task.Board {
	again, err := Open(k.store, unheard{})
	must(t, err)
	return again.Now()
}

func TestEditIsStoredAndLeavesTheEarlierBoard(t *testing.T) {
	k := open(t, ext.TaskQueued)
	before, changed := k.Watch()
	must(t, k.Edit(t.Context(), "test", func(e *Edit) error {
		e.PutGoal(task.Goal{ID: "G1"})
		e.PutGoal(task.Goal{ID: "G2"})
		e.DropGoal("G1")
		e.PutQueue(task.Queue{ID: "q", Paused: true})
		return errors.Join(e.Apply("T1", task.Started{Order: 1}), e.Apply("T1", task.Failed{Why: "why"}))
	}))
	<-changed
	if got := stored(t, k); !reflect.DeepEqual(got, k.Now()) || !got.Task("T1").Is(ext.TaskFailed) {
		t.Errorf("stored %+v, with %+v", got, got.Task("T1"))
	}
	if !before.Task("T1").Is(ext.TaskQueued) || before.Queue("q").Paused {
		t.Error("the earlier board has changed")
	}
}

func TestFailedEditChangesNothing(t *testing.T) {
	k := open(t, ext.TaskQueued, ext.TaskDraft)
	before := k.Now()
	others := store.Table[string]("other")
	err := k.Edit(t.Context(), "test", func(e *Edit) error {
		e.DropQueue("q")
		return errors.Join(others.Put(e.Tx, "id", "x"), e.Apply("T1", task.Started{}), e.Apply("T2", task.Started{}))
	})
	if err == nil || k.Now() != before || !reflect.DeepEqual(stored(t, k), before) {
		t.Errorf("got %v and %+v", err, k.Now())
	}
	if _, err := others.Get(k.store, "id"); !errors.Is(err, store.ErrMissing) {
		t.Errorf("reading the edit's other record gave %v", err)
	}
}

func TestEditsAtOnceLoseNone(t *testing.T) {
	k := open(t, ext.TaskQueued)
	var editors sync.WaitGroup
	failures := make([]error, 20)
	for i := range failures {
		editors.Go(func() {
			failures[i] = k.Edit(t.Context(), "test", func(e *Edit) error {
				e.Amend("T1", func(t *task.Task) { t.Position++ })
				return nil
			})
		})
	}
	editors.Wait()
	must(t, errors.Join(failures...))
	if got := stored(t, k).Task("T1").Position; got != len(failures) {
		t.Errorf("%d edits are stored", got)
	}
}

func TestAmendCannotChangeAState(t *testing.T) {
	e := &Edit{Board: open(t, ext.TaskReview).Now().Clone()}
	defer func() {
		if recover() == nil {
			t.Error("it did")
		}
	}()
	e.Amend("T1", func(t *task.Task) { t.State = ext.TaskDone })
}

func TestMarkIsAllOrNoneAndIsNeverStored(t *testing.T) {
	k := open(t, ext.TaskReview, ext.TaskDraft)
	claim := task.Claimed{Doing: "landing", In: ext.TaskReview}
	if k.Mark(map[string]task.Event{"T1": claim, "T2": claim}) == nil || k.Now().Task("T1").Landing != "" {
		t.Fatal("T1 was claimed together with a draft")
	}
	must(t, k.Mark(map[string]task.Event{"T1": claim}))
	must(t, k.Edit(t.Context(), "test", func(e *Edit) error {
		e.Amend("T1", func(t *task.Task) { t.Note("note") })
		return nil
	}))
	if k.Now().Task("T1").Landing == "" || stored(t, k).Task("T1").Landing != "" {
		t.Error("the landing phase is not in memory alone")
	}
}

func TestReopenedTaskGetsItsQueueAndItsPlaceBack(t *testing.T) {
	k := open(t, ext.TaskDone, ext.TaskReview)
	must(t, k.Edit(t.Context(), "test", func(e *Edit) error {
		e.DropQueue("q")
		return nil
	}))
	reopen := task.Shift{Task: "T1", Over: []string{"T2"}}
	reopen.From.State, reopen.To.State = ext.TaskDone, ext.TaskReview
	conclude := func(rest error) error {
		return k.Conclude(t.Context(), "test", []task.Shift{reopen}, func(*store.Tx) error { return rest })
	}
	if conclude(errors.New("no")) == nil || !k.Now().Task("T1").Closed() || !stored(t, k).Task("T1").Closed() {
		t.Fatal("the task shifted without the rest of its step")
	}
	must(t, conclude(nil))
	got := stored(t, k)
	if got.Task("T1").Closed() || got.Queue("q") == nil || !slices.Equal(got.Task("T2").Run.Stack, []string{"T1"}) {
		t.Errorf("got %+v and %+v in %+v", got.Task("T1"), got.Task("T2"), got.Queues)
	}
}
