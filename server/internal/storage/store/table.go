package store

import (
	"bytes"
	"database/sql"
	"errors"

	ext "lanehand/protocol-ext"
)

// Table is the records of one kind, kept as JSON: `var reviews = store.Table[record]("review")`.
// T is a stored format, so give it explicit JSON names. Bytes that may not be UTF-8 belong in a []byte, and an
// absolute path under one of pathMembers.
type Table[T any] string

// ErrMissing reports an id with no record.
var ErrMissing = errors.New("no such record")

// Get returns one record, or ErrMissing.
func (t Table[T]) Get(from Reader, id string) (T, error) {
	return first(collect(from, scanJSON[T], "SELECT body FROM records WHERE kind = ? AND id = ?", string(t), id))
}

// All returns every record, in the order of their creation.
func (t Table[T]) All(from Reader) ([]T, error) { return t.Under(from, "") }

// Under returns the records whose id starts with prefix, in the order of their creation.
func (t Table[T]) Under(from Reader, prefix string) ([]T, error) {
	return collect(from, scanJSON[T], "SELECT body FROM records WHERE kind = ? AND id >= ? AND id < ? ORDER BY position",
		string(t), prefix, prefix+"\U0010FFFF")
}

// Since returns the records that were created after one of any table, at a cost that does not grow with older ones.
func (t Table[T]) Since(from Reader, table, id string) ([]T, error) {
	// The plus sign keeps SQLite from walking the whole kind by its index.
	return collect(from, scanJSON[T], "SELECT body FROM records WHERE +kind = ? AND position > (SELECT position FROM records WHERE kind = ? AND id = ?) ORDER BY position",
		string(t), table, id)
}

// Latest returns the records created last, in the order of their creation.
func (t Table[T]) Latest(from Reader, limit int) ([]T, error) {
	return collect(from, scanJSON[T], "SELECT body FROM (SELECT body, position FROM records WHERE kind = ? ORDER BY position DESC LIMIT ?) ORDER BY position", string(t), limit)
}

// Put creates or replaces a record.
func (t Table[T]) Put(tx *Tx, id string, value T) error {
	body, err := ext.Marshal(value)
	if err != nil {
		return err
	}
	return tx.write(string(t), id, body)
}

// Delete removes a record, if it is there.
func (t Table[T]) Delete(tx *Tx, id string) error { return tx.write(string(t), id, nil) }

// write sets a record's body, or removes the record for nil, and logs the change.
func (tx *Tx) write(kind, id string, after []byte) error {
	var before []byte
	err := tx.scan(&before, "SELECT body FROM records WHERE kind = ? AND id = ?", kind, id)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if bytes.Equal(before, after) {
		return nil
	}
	if after == nil {
		err = tx.exec("DELETE FROM records WHERE kind = ? AND id = ?", kind, id)
	} else {
		err = tx.exec("INSERT INTO records (kind, id, body) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body", kind, id, after)
	}
	if err != nil {
		return err
	}
	return tx.log(Change{Kind: kind, ID: id, Before: before, After: after})
}

func scanJSON[T any](rows *sql.Rows, into *T) error {
	var body sql.RawBytes
	if err := rows.Scan(&body); err != nil {
		return err
	}
	if ext.Unmarshal(body, into) != nil {
		return errGarbled
	}
	return nil
}

func scanInt(rows *sql.Rows, into *int) error { return rows.Scan(into) }

func first[T any](all []T, err error) (T, error) {
	if len(all) > 0 {
		return all[0], err
	}
	if err == nil {
		err = ErrMissing
	}
	var none T
	return none, err
}
