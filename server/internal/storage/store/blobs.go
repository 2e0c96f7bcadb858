package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"
)

// Blobs holds contents by their key. Each is stored once, compressed, however many snapshots, reviews and steps name it.
// They never change, so they stay out of the operation log.
type Blobs map[string]string

// Add returns the content's key.
func (b Blobs) Add(data string) string {
	key := BlobKey(data)
	b[key] = data
	return key
}

// BlobKey is the key under which these bytes are stored.
func BlobKey(data string) string { return fmt.Sprintf("%.16x", sha256.Sum256(readOnly(data))) }

// readOnly spares a copy of what may be a large file.
func readOnly(data string) []byte { return unsafe.Slice(unsafe.StringData(data), len(data)) }

// PutBlobs stores those that are not stored yet.
func (tx *Tx) PutBlobs(blobs Blobs) error {
	for key, data := range blobs {
		if err := tx.putBlob(key, data); err != nil {
			return err
		}
	}
	return nil
}

// PutBlobs is for blobs that no record names yet. Large ones are written before other writers have to wait.
func (s *Store) PutBlobs(ctx context.Context, blobs Blobs) error {
	for key, data := range blobs {
		if err := s.putLarge(key, data); err != nil {
			return err
		}
	}
	return s.Update(ctx, "blobs", func(tx *Tx) error { return tx.PutBlobs(blobs) })
}

func (tx *Tx) putBlob(key, data string) error {
	if len(data) >= largeBlob {
		return tx.store.putLarge(key, data)
	}
	var stored bool
	if err := tx.scan(&stored, "SELECT count(*) FROM blobs WHERE key = ?", key); err != nil || stored {
		return err
	}
	packed := packer().EncodeAll(readOnly(data), nil)
	if len(packed) >= len(data) {
		packed = readOnly(data)
	}
	return tx.exec("INSERT INTO blobs VALUES (?, coalesce(?, x''))", key, packed)
}

// These options are valid, so neither can fail.
var (
	packing = []zstd.EOption{
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(largeBlob),
		zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true),
	}
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, packing...)
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(2), zstd.WithDecoderMaxMemory(2*largeBlob))
		return decoder
	})
)

// Blob returns stored bytes, or ErrMissing. They may be written to the user's files, and SQLite does not notice damage
// within a value, so they are checked against their key.
func (s *Store) Blob(key string) (string, error) {
	data, err := first(collect(s, scanText, "SELECT data FROM blobs WHERE key = ?", key))
	if errors.Is(err, ErrMissing) {
		data, err = s.getLarge(key)
	}
	if err != nil || BlobKey(data) == key {
		return data, err
	}
	unpacked, _ := unpacker().DecodeAll(readOnly(data), nil)
	if data = string(unpacked); BlobKey(data) != key {
		return "", s.explain(errGarbled)
	}
	return data, nil
}

// KeepBlobs removes every blob whose key is not in use.
func (tx *Tx) KeepBlobs(used map[string]bool) error {
	keys, err := collect(tx, scanText, "SELECT key FROM blobs")
	for _, key := range keys {
		if err == nil && !used[key] {
			err = tx.exec("DELETE FROM blobs WHERE key = ?", key)
		}
	}
	if err != nil {
		return err
	}
	return tx.store.keepLarge(used)
}

func scanText(rows *sql.Rows, into *string) error { return rows.Scan(into) }
