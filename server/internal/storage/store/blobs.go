package store

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
)

// BlobKey is the key under which these bytes are stored.
func BlobKey(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }

// PutBlob stores bytes under their BlobKey. They never change, so they stay out of the operation log.
func (tx *Tx) PutBlob(key string, data []byte) error {
	_, err := tx.tx.Exec("INSERT OR IGNORE INTO blobs VALUES (?, coalesce(?, x''))", key, data)
	return err
}

// PutBlobs is PutBlob for many.
func (tx *Tx) PutBlobs(blobs map[string][]byte) error {
	for key, data := range blobs {
		if err := tx.PutBlob(key, data); err != nil {
			return err
		}
	}
	return nil
}

// Blob returns stored bytes, or ErrMissing. They may be written to the user's files, and SQLite does not notice damage within a value.
func Blob(from Reader, key string) ([]byte, error) {
	data, err := first(collect(from, func(rows *sql.Rows, data *[]byte) error { return rows.Scan(data) }, "SELECT data FROM blobs WHERE key = ?", key))
	if err == nil && BlobKey(data) != key {
		return nil, from.explain(errGarbled)
	}
	return data, err
}

// KeepBlobs removes every blob whose key is not in use.
func (tx *Tx) KeepBlobs(used map[string]bool) error {
	keys, err := collect(tx, func(rows *sql.Rows, key *string) error { return rows.Scan(key) }, "SELECT key FROM blobs")
	for _, key := range keys {
		if err == nil && !used[key] {
			_, err = tx.tx.Exec("DELETE FROM blobs WHERE key = ?", key)
		}
	}
	return err
}
