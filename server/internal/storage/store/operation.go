package store

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	ext "lanehand/protocol-ext"
)

// These bound the log, and what it holds of one operation. Records do not depend on it.
const (
	keptOperations = 20_000
	loggedBytes    = 256 << 10
)

// Update runs work as one operation of the caller in ctx. Its changes and its entry in the log commit together or not at all.
func (s *Store) Update(ctx context.Context, name string, work func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.settle(); err != nil {
		return err
	}
	return s.update(ctx, name, work)
}

func (s *Store) update(ctx context.Context, name string, work func(*Tx) error) error {
	select {
	case <-s.Displaced():
		return fmt.Errorf("%s has been moved or deleted; run Lanehand where the repository is now", s.path)
	default:
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		return work(&Tx{store: s, tx: tx, operation: Operation{At: time.Now().UnixMilli(), Actor: ext.CallerOf(ctx).Actor(), Name: name}})
	})
}

// Tx is an operation under way.
type Tx struct {
	store     *Store
	tx        *sql.Tx
	operation Operation
	logged    int
	// prepared has the statements that have run, by their text. A large change runs each of a few very many times.
	prepared map[string]*sql.Stmt
}

func (tx *Tx) prepare(query string) (statement *sql.Stmt, err error) {
	if tx.prepared == nil {
		tx.prepared = map[string]*sql.Stmt{}
	}
	if tx.prepared[query] == nil {
		tx.prepared[query], err = tx.tx.Prepare(query)
	}
	return tx.prepared[query], err
}

func (tx *Tx) exec(query string, args ...any) error {
	statement, err := tx.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// scan runs a query that gives one value.
func (tx *Tx) scan(into any, query string, args ...any) error {
	statement, err := tx.prepare(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(into)
}

// Operation is an entry in the log.
type Operation struct {
	Seq int64
	// At is in Unix milliseconds.
	At    int64
	Actor string
	Name  string
}

// Change is what an operation did to one record. Before or After is nil where the record did not exist.
type Change struct {
	Kind, ID      string
	Before, After []byte
}

// NextID returns prefix with a number that it has never had: S1, S2.
func (tx *Tx) NextID(prefix string) (string, error) {
	var last int
	err := tx.tx.QueryRow("INSERT INTO counters VALUES (?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last", prefix).Scan(&last)
	return prefix + strconv.Itoa(last), err
}

// SkipID sees to it that NextID gives only numbers above that of an id.
func (tx *Tx) SkipID(prefix string, number int) error {
	_, err := tx.tx.Exec("INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET last = max(last, excluded.last)", prefix, number)
	return err
}

// LastID returns the last number given out or skipped with a prefix, or 0.
func LastID(from Reader, prefix string) (int, error) {
	return first(collect(from, scanInt, "SELECT coalesce(max(last), 0) FROM counters WHERE prefix = ?", prefix))
}

func (tx *Tx) log(change Change) error {
	if o := &tx.operation; o.Seq == 0 {
		err := tx.tx.QueryRow("INSERT INTO operations (at, actor, name) VALUES (?, ?, ?) RETURNING seq", o.At, o.Actor, o.Name).Scan(&o.Seq)
		if err != nil {
			return err
		}
		if _, err := tx.tx.Exec("DELETE FROM operations WHERE seq <= ?", o.Seq-keptOperations); err != nil {
			return err
		}
	}
	tx.logged += len(change.Before) + len(change.After)
	if tx.logged > loggedBytes {
		return nil
	}
	return tx.exec("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", tx.operation.Seq, change.Kind, change.ID, change.Before, change.After)
}

func (tx *Tx) queries() querier { return tx.tx }

func (tx *Tx) explain(err error) error { return tx.store.explain(err) }
