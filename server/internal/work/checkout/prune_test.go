package checkout

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

func (f *fixture) stepIDs() (ids []string) {
	f.Helper()
	all, err := f.Steps(f.ctx)
	f.must(err)
	for _, s := range all {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestAStepGoesOnceItIsBothOldAndFarBack(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 old")
	f.turn("S1", "swap a.txt 5 recent")
	old, recent := f.stepIDs()[1], f.stepIDs()[0]
	longAgo := time.Now().Add(-keptFor - time.Hour).UnixMilli()
	f.must(f.Store.Update(f.ctx, "age", func(tx *store.Tx) error {
		s, err := steps.Get(tx, old)
		s.At = longAgo
		err = errors.Join(err, steps.Put(tx, old, s))
		for i := range keptSteps {
			id := fmt.Sprint("X", i)
			err = errors.Join(err, steps.Put(tx, id, step{ID: id, Kind: ext.UndoTurn, At: longAgo}))
		}
		return err
	}))

	f.restart()
	if kept := f.stepIDs(); len(kept) != keptSteps+1 || slices.Contains(kept, old) {
		t.Fatalf("kept %v", kept)
	}
	f.undo(recent)
	f.want("cat a.txt", "old 2 3 4 5 6 7 8 9")
}

func TestWithdrawingADeskTakesOnlyItsOwnSteps(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 before")
	f.offer("swap a.txt 5 task", "")
	verdict := f.reject("T1", "H1").Undo
	f.turn("S1", "swap a.txt 9 after")
	all := f.stepIDs()

	f.must(f.Withdraw(f.ctx, "T1"))
	if kept := f.stepIDs(); len(all) != 3 || all[1] != verdict || !slices.Equal(kept, []string{all[0], all[2]}) {
		t.Errorf("of %v, kept %v", all, kept)
	}
}
