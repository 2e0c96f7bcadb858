package permit

import (
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/zap/zaptest"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

func TestOnlyTheOldestDecisionsGo(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	history := History{Store: db, Log: zaptest.NewLogger(t)}
	history.Add(ext.Decision{Session: "first"})
	history.Add(ext.Decision{Session: "second"})
	history.Flush()
	if err := db.Update(t.Context(), "skip", func(tx *store.Tx) error { return tx.SkipID("D", keptDecisions) }); err != nil {
		t.Fatal(err)
	}
	history.Add(ext.Decision{Session: "last"})

	kept, err := history.List(ext.DecisionRange{})
	var sessions []string
	for _, decision := range kept {
		sessions = append(sessions, decision.Session)
	}
	if err != nil || !slices.Equal(sessions, []string{"second", "last"}) {
		t.Errorf("kept %q: %v", sessions, err)
	}
}
