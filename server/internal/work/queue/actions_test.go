package queue

import (
	"math/rand/v2"
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
)

func TestQueuedTaskTakesThePlaceAskedForAndTheRestKeepTheirOrder(t *testing.T) {
	e := &Edit{Edit: &board.Edit{Board: &task.Board{}}}
	e.PutQueue(task.Queue{ID: "q", Here: true})
	for range 6 {
		id, number := e.NewID()
		e.PutTask(&task.Task{ID: id, Number: number, State: ext.TaskDraft})
	}
	all := task.IDs(e.Tasks)
	random := rand.New(rand.NewPCG(1, 1))
	var want []string
	for range 500 {
		id := all[random.IntN(len(all))]
		before := append([]string{""}, all...)[random.IntN(len(all)+1)]
		err := e.Do(id, ext.TaskCommand{Action: ext.DoQueue, Queue: "Q", Before: before}, task.Origin{})
		possible := before == "" || before != id && slices.Contains(want, before)
		if possible != (err == nil) {
			t.Fatalf("putting %s before %q in %q gave %v", id, before, want, err)
		}
		if possible {
			want = slices.DeleteFunc(want, func(other string) bool { return other == id })
			want = slices.Insert(want, slices.Index(append(slices.Clone(want), ""), before), id)
		}
		if got := task.IDs(e.Lanes()["q"]); !slices.Equal(got, want) {
			t.Fatalf("putting %s before %q gave %q, want %q", id, before, got, want)
		}
	}
}
