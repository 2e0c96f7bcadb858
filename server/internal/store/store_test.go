package store

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

var notes = Table[string]("note")

func openAt(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestStateAndLogCommitTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "é ?#%.db")
	s := openAt(t, path)
	ctx := ext.WithCaller(t.Context(), ext.Caller{Role: ext.RoleAgent, Session: "S4"})
	put := func(id, text string, outcome error) {
		if err := s.Update(ctx, "write "+text, func(tx *Tx) error { return errors.Join(notes.Put(tx, id, text), outcome) }); !errors.Is(err, outcome) {
			t.Fatal(err)
		}
	}
	put("b", "one", nil)
	put("a", "other", nil)
	put("b", "two", nil)
	put("b", "lost", errors.New("failed"))

	s = openAt(t, path)
	if all, err := notes.All(s); err != nil || !slices.Equal(all, []string{"two", "other"}) {
		t.Errorf("records: %q, %v", all, err)
	}
	log, err := Operations(s, 10)
	if err != nil || len(log) != 3 || log[0].Name != "write two" || log[0].Actor != "S4" {
		t.Fatalf("log: %+v, %v", log, err)
	}
	if changes, err := Changes(s, log[0].Seq); err != nil || string(changes[0].Before) != `"one"` || string(changes[0].After) != `"two"` {
		t.Errorf("changes: %q, %v", changes, err)
	}
	if _, err := notes.Get(s, "c"); !errors.Is(err, ErrMissing) {
		t.Errorf("a missing record gives %v", err)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	if _, err := openAt(t, path).db.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "newer Lanehand") {
		t.Errorf("got %v", err)
	}
}
