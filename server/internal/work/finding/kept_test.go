package finding

import (
	"path/filepath"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/store"
)

func TestAFixedFindingStaysClosedOnceItsStepIsPruned(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	fixed := record{Finding: ext.Finding{ID: "F1"}, Fixes: []string{"S1"}, KeptBy: "U1"}
	tried := record{Finding: ext.Finding{ID: "F2"}, Fixes: []string{"S2"}}
	for _, r := range []record{fixed, tried} {
		put := func(tx *store.Tx) error { return records.Put(tx, r.ID, r) }
		if err := db.Update(t.Context(), "test", put); err != nil {
			t.Fatal(err)
		}
	}
	k := Keeper{Store: db, Journal: &journal.Journal{Store: db}}
	open, err := k.open(db)
	if err != nil || len(open) != 1 || open[0].ID != "F2" {
		t.Errorf("the open findings are %v, %v", open, err)
	}
	if err := k.follow(t.Context(), "S2"); err != nil {
		t.Fatal(err)
	}
	left, err := records.All(db)
	if err != nil || len(left) != 1 {
		t.Errorf("the stored findings are %v, %v", left, err)
	}
}
