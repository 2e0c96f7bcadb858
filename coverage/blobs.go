package coverage

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// blobs is the cache on disk: one checksummed file for each value, so that damage costs only that value.
type blobs struct {
	dir string
	// shapes and listings hold what has been read, by key.
	shapes, listings sync.Map
}

// The folders of the cache.
const (
	runsFolder     = "runs"
	outlinesFolder = "outlines"
	listingsFolder = "listings"
)

func newBlobs(dir string) *blobs {
	// The name changes with the stored types.
	return &blobs{dir: filepath.Join(dir, "v1")}
}

func (b *blobs) write(folder, key string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	content := binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes()))
	dir := filepath.Join(b.dir, folder)
	// A torn write fails its checksum, so no rename is needed.
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, key), content, 0o600)); err != nil {
		return fmt.Errorf("save to the coverage cache, which is safe to delete: %w", err)
	}
	return nil
}

// read reports whether the value is there and whole.
func (b *blobs) read(folder, key string, value any) bool {
	content, err := os.ReadFile(filepath.Join(b.dir, folder, key))
	end := len(content) - crc32.Size
	return err == nil && end > 0 &&
		binary.BigEndian.Uint32(content[end:]) == crc32.ChecksumIEEE(content[:end]) &&
		gob.NewDecoder(bytes.NewReader(content[:end])).Decode(value) == nil
}

func (b *blobs) keys(folder string) []string {
	// A missing folder holds nothing.
	entries, _ := os.ReadDir(filepath.Join(b.dir, folder))
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Name()
	}
	return keys
}

func (b *blobs) remove(folder, key string) {
	// What stays is tried again at the next sweep.
	_ = os.Remove(filepath.Join(b.dir, folder, key))
}

// sweep removes what was written long ago and is not needed, and frees the memory that is not.
func (b *blobs) sweep(neededOutlines map[string]bool) {
	for folder, lifetime := range map[string]time.Duration{outlinesFolder: time.Hour, listingsFolder: 30 * 24 * time.Hour} {
		for _, key := range b.keys(folder) {
			if neededOutlines[key] {
				continue
			}
			b.shapes.Delete(key)
			b.listings.Delete(key)
			if time.Since(time.Unix(0, stampOf(filepath.Join(b.dir, folder, key)).modified)) > lifetime {
				b.remove(folder, key)
			}
		}
	}
}
