// Package store keeps a repository's state in SQLite: records, the log of operations that changed them, and conversations.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // the driver
)

// Each file takes the schema from one version to the next. A released file never changes.
//
//go:embed schema/*.sql
var migrations embed.FS

// Store is the open database. Every write is on disk when its call returns.
type Store struct {
	db   *sql.DB
	path string
	// file is what was at path when it was opened.
	file      fs.FileInfo
	displaced chan struct{}
	displace  sync.Once

	// writing keeps writes behind those that are owed.
	writing sync.Mutex
	owed    []func() error
	owing   atomic.Bool
}

// Open opens or creates the database, and migrates an older one.
func Open(path string) (*Store, error) {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// One connection: writers take turns here rather than retry on a busy database.
	db.SetMaxOpenConns(1)
	s := &Store{db: db, path: path, displaced: make(chan struct{})}
	if err = s.transact(context.Background(), s.migrate); err == nil {
		s.file, err = os.Stat(path)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.CatchUp(), s.db.Close()) }

func (s *Store) migrate(tx *sql.Tx) error {
	var version int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	steps, err := migrations.ReadDir("schema")
	if err != nil {
		return err
	}
	if version < 0 {
		return errGarbled
	}
	if version > len(steps) {
		return fmt.Errorf("a newer Lanehand wrote %s (schema %d; this one knows %d). Upgrade Lanehand; nothing was changed", s.path, version, len(steps))
	}
	for i, step := range steps[version:] {
		script, err := migrations.ReadFile("schema/" + step.Name())
		if err != nil {
			return err
		}
		if _, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, version+i+1)); err != nil {
			return err
		}
	}
	return nil
}

// transact ignores cancellation: a write that records what has already happened must not be dropped.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) (err error) {
	defer func() { err = s.explain(err) }()
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// collect reads all rows of a query through scan.
func collect[T any](from Reader, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	defer func() { err = from.explain(err) }()
	rows, err := from.queries().Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// Reader is a *Store or, inside Update, its *Tx. Using the Store there would wait for ever.
type Reader interface {
	queries() querier
	explain(error) error
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func (s *Store) queries() querier {
	_ = s.CatchUp() // reading goes on while the disk is full
	return s.db
}
