// Package store keeps a repository's state in SQLite: records, the log of operations that changed them, and conversations.
package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ext "lanehand/protocol-ext"

	_ "modernc.org/sqlite" // the driver
)

// schema makes version 1 of the database. It is released, and so never changes.
//
//go:embed schema.sql
var schema string

// Upgrade takes the records from one version to the next.
type Upgrade func(*Tx) error

// Store is the open database. Every write is on disk when its call returns.
type Store struct {
	// db is the one connection that writes. Those of readers never wait for it.
	db, readers *sql.DB
	path        string
	// file is what was at path when it was opened.
	file      fs.FileInfo
	displaced chan struct{}
	displace  sync.Once

	// writing keeps writes behind those that are owed.
	writing sync.Mutex
	owed    []func() error
	owing   atomic.Bool
}

// Open opens or creates the database, and takes it through the upgrades that it has not had.
func Open(path string, upgrades ...Upgrade) (*Store, error) {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
			"&_pragma=foreign_keys(ON)&_pragma=journal_size_limit(4194304)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// One connection: writers take turns here rather than retry on a busy database.
	db.SetMaxOpenConns(1)
	s := &Store{db: db, path: path, displaced: make(chan struct{})}
	err = s.transact(context.Background(), func(tx *sql.Tx) error { return s.migrate(tx, upgrades) })
	if err == nil {
		s.file, err = os.Stat(path)
	}
	if err == nil {
		s.readers, err = sql.Open("sqlite", address.String())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	// It connects now, since the file may be moved later.
	s.readers.SetMaxOpenConns(1)
	return s, s.explain(s.readers.Ping())
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.CatchUp(), s.readers.Close(), s.db.Close()) }

func (s *Store) migrate(tx *sql.Tx, upgrades []Upgrade) error {
	var version int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	latest := 1 + len(upgrades)
	switch {
	case version < 0:
		return errGarbled
	case version == latest:
		return nil
	case version > latest:
		return fmt.Errorf("a newer Lanehand wrote %s (schema %d; this one knows %d). Upgrade Lanehand; nothing was changed",
			s.path, version, latest)
	case version == 0:
		_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", schema, latest))
		return err
	}
	operation := Operation{At: time.Now().UnixMilli(), Actor: string(ext.RoleDaemon), Name: "upgrade"}
	for _, upgrade := range upgrades[version-1:] {
		if err := upgrade(&Tx{store: s, tx: tx, operation: operation}); err != nil {
			return err
		}
	}
	_, err := tx.Exec(fmt.Sprint("PRAGMA user_version = ", latest))
	return err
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

// Reader is a *Store or, inside Update, its *Tx. The Store does not see what that has written so far.
type Reader interface {
	queries() querier
	explain(error) error
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func (s *Store) queries() querier {
	_ = s.CatchUp() // reading goes on while the disk is full
	return s.readers
}
