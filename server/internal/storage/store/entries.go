package store

import (
	"cmp"
	"math"
	"slices"

	ext "lanehand/protocol-ext"
)

// Entry is an item of a conversation. Conversations only grow, so they stay out of the operation log.
type Entry struct {
	Shown ext.Entry
	// Whole is set when Shown is cut.
	Whole *ext.Entry
}

// PutEntries creates or replaces entries of a session.
func (tx *Tx) PutEntries(session string, entries []Entry) error {
	put, err := tx.tx.Prepare("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer put.Close()
	for _, entry := range entries {
		shown, err := ext.Marshal(entry.Shown)
		if err != nil {
			return err
		}
		var whole []byte
		if entry.Whole != nil {
			if whole, err = ext.Marshal(entry.Whole); err != nil {
				return err
			}
		}
		if _, err := put.Exec(session, entry.Shown.Index, shown, whole); err != nil {
			return err
		}
	}
	return nil
}

// MoveEntries gives one session's conversation to another, which has none.
func (tx *Tx) MoveEntries(from, to string) error {
	_, err := tx.tx.Exec("UPDATE entries SET session = ? WHERE session = ?", to, from)
	return err
}

// Entries returns a stretch of a conversation as it is shown, in order.
func Entries(from Reader, stretch ext.EntryRange) ([]ext.Entry, error) {
	entries, err := collect(from, scanJSON[ext.Entry], "SELECT shown FROM entries WHERE session = ? AND idx < ? ORDER BY idx DESC LIMIT ?",
		stretch.Session, cmp.Or(stretch.Before, math.MaxInt32), cmp.Or(stretch.Limit, -1))
	slices.Reverse(entries)
	return entries, err
}

// WholeEntry returns an entry uncut, or ErrMissing.
func WholeEntry(from Reader, ref ext.EntryRef) (ext.Entry, error) {
	return first(collect(from, scanJSON[ext.Entry], "SELECT coalesce(whole, shown) FROM entries WHERE session = ? AND idx = ?", ref.Session, ref.Index))
}

// LastEntry returns the index of a conversation's last entry, or 0.
func LastEntry(from Reader, session string) (int, error) {
	return first(collect(from, scanInt, "SELECT coalesce(max(idx), 0) FROM entries WHERE session = ?", session))
}
