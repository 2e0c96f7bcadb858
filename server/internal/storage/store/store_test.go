package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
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
	log, err := operations(s, 10)
	if err != nil || len(log) != 3 || log[0].Name != "write two" || log[0].Actor != "S4" {
		t.Fatalf("log: %+v, %v", log, err)
	}
	if changes, err := changesOf(s, log[0].Seq); err != nil || string(changes[0].Before) != `"one"` || string(changes[0].After) != `"two"` {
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

// Whichever page is lost, each read gives what was written or says that the file is damaged.
func TestDamageAnywhereIsNamedOrHarmless(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	s, text := openAt(t, path), strings.Repeat("some text ", 900)
	key := BlobKey(text)
	err := s.Update(t.Context(), "fill", func(tx *Tx) (err error) {
		err = tx.PutBlobs(Blobs{key: text})
		return errors.Join(err, notes.Put(tx, "a", text), notes.Put(tx, "b", text), tx.PutEntries("S1", []Entry{{Shown: ext.Entry{Index: 1, Text: text}}}))
	})
	if err = errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
	sound, _ := os.ReadFile(path)
	check := func() error {
		s, err := Open(path)
		if err != nil {
			return err
		}
		defer s.Close()
		all, err1 := notes.All(s)
		blob, err2 := s.Blob(key)
		entry, err3 := WholeEntry(s, ext.EntryRef{Session: "S1", Index: 1})
		if err = cmp.Or(err1, err2, err3); err == nil && (!slices.Equal(all, []string{text, text}) || blob != text || entry.Text != text) {
			err = errors.New("wrong data")
		}
		return err
	}
	const page = 4096
	named := 0
	for at := 0; at < len(sound); at += page {
		if err := os.WriteFile(path, slices.Concat(sound[:at], make([]byte, page), sound[at+page:]), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := check(); err != nil {
			if named++; !strings.Contains(err.Error(), path+" is damaged") {
				t.Errorf("without page %d: %v", at/page, err)
			}
		}
	}
	if named < 10 {
		t.Errorf("only %d of %d pages mattered", named, len(sound)/page)
	}
}

func TestWhatTheDiskRefusesIsWrittenFirstLater(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "state.db"))
	room := func(pages int) {
		if _, err := s.db.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages)); err != nil {
			t.Fatal(err)
		}
	}
	long := strings.Repeat("x", 1<<16)
	later := func(tx *Tx) error { return notes.Put(tx, "b", "later") }
	room(1)
	if err := s.Insist(t.Context(), "owed", func(tx *Tx) error { return notes.Put(tx, "a", long) }); err != nil {
		t.Fatal(err)
	}
	if err := s.Update(t.Context(), "later", later); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("a write got ahead of one that is owed: %v", err)
	}
	room(1000)
	err := s.Update(t.Context(), "later", later)
	if all, _ := notes.All(s); err != nil || !slices.Equal(all, []string{long, "later"}) {
		t.Errorf("%d records, %v", len(all), err)
	}
}

// operations returns the latest entries of the log, newest first.
func operations(from Reader, limit int) ([]Operation, error) {
	return collect(from, func(rows *sql.Rows, o *Operation) error { return rows.Scan(&o.Seq, &o.At, &o.Actor, &o.Name) },
		"SELECT seq, at, actor, name FROM operations ORDER BY seq DESC LIMIT ?", limit)
}

// changesOf returns what an operation did, in order.
func changesOf(from Reader, operation int64) ([]Change, error) {
	return collect(from, func(rows *sql.Rows, c *Change) error { return rows.Scan(&c.Kind, &c.ID, &c.Before, &c.After) },
		"SELECT kind, id, before, after FROM changes WHERE operation = ? ORDER BY rowid", operation)
}

func TestTheLogDropsOnlyItsOldestOperations(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "state.db"))
	write := func(name string) {
		if err := s.Update(t.Context(), name, func(tx *Tx) error { return notes.Put(tx, name, name) }); err != nil {
			t.Fatal(err)
		}
	}
	write("first")
	write("second")
	if _, err := s.db.Exec("UPDATE sqlite_sequence SET seq = ?", keptOperations); err != nil {
		t.Fatal(err)
	}
	write("last")

	log, err := operations(s, 10)
	changes, _ := first(collect(s, scanInt, "SELECT count(*) FROM changes"))
	all, _ := notes.All(s)
	if err != nil || len(log) != 2 || log[1].Name != "second" || changes != 2 || len(all) != 3 {
		t.Errorf("log %+v, %d changes, records %q: %v", log, changes, all, err)
	}
}
