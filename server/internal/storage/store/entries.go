package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"

	ext "lanehand/protocol-ext"
)

// Entry is an item of a conversation. Only a worker ever drops entries, so they stay out of the operation log.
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

// DropEntries removes a conversation.
func (tx *Tx) DropEntries(session string) error {
	return tx.exec("DELETE FROM entries WHERE session = ?", session)
}

// CopyEntries gives a session that has no conversation the entries of another before an index, or all of them for 0.
func (tx *Tx) CopyEntries(from, to string, before int) error {
	return tx.exec("INSERT INTO entries SELECT ?, idx, shown, whole FROM entries WHERE session = ? AND idx < ?", to, from, cmp.Or(before, math.MaxInt32))
}

// SwapEntries has two sessions exchange their conversations.
func (tx *Tx) SwapEntries(a, b string) error {
	const aside = "-"
	return cmp.Or(tx.MoveEntries(a, aside), tx.MoveEntries(b, a), tx.MoveEntries(aside, b))
}

// TurnStart is where a turn begins in its conversation.
type TurnStart struct{ Turn, Index int }

// TurnStarts lists the turns of a conversation, in order.
func TurnStarts(from Reader, session string) ([]TurnStart, error) {
	scan := func(rows *sql.Rows, into *TurnStart) error { return rows.Scan(&into.Turn, &into.Index) }
	return collect(from, scan, `SELECT CAST(shown AS TEXT) ->> 'turn' AS turn, min(idx) AS start FROM entries
		WHERE session = ? AND CAST(shown AS TEXT) ->> 'kind' = ? GROUP BY turn ORDER BY start`, session, string(ext.EntryPrompt))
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
