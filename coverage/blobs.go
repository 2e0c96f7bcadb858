package coverage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// blobs is the cache on disk: one checksummed file for each value, so that damage costs only that value.
type blobs struct {
	dir string
	// shapes and listings hold what has been read, by key.
	shapes, listings sync.Map
	// writes counts those since the last sweep.
	writes atomic.Int64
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
	b.writes.Add(1)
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

func (b *blobs) stamp(folder, key string) stamp { return stampOf(filepath.Join(b.dir, folder, key)) }

// sweepGrace spares what a run under way has written, and no batch names yet.
const sweepGrace = time.Hour

// sweep removes the outlines that are not needed and all but the newest listings, and frees their memory.
func (b *blobs) sweep(neededOutlines map[string]bool, keptListings int) {
	b.writes.Store(0)
	removeOld := func(folder, key string) {
		if time.Since(time.Unix(0, b.stamp(folder, key).modified)) > sweepGrace {
			b.remove(folder, key)
		}
	}
	for key := range b.shapes.Range {
		if !neededOutlines[key.(string)] {
			b.shapes.Delete(key)
		}
	}
	for _, key := range b.keys(outlinesFolder) {
		if !neededOutlines[key] {
			removeOld(outlinesFolder, key)
		}
	}
	b.listings.Clear()
	if keys := b.keys(listingsFolder); len(keys) > keptListings {
		written := map[string]int64{}
		for _, key := range keys {
			written[key] = b.stamp(listingsFolder, key).modified
		}
		slices.SortFunc(keys, func(x, y string) int { return cmp.Compare(written[y], written[x]) })
		for _, key := range keys[keptListings:] {
			removeOld(listingsFolder, key)
		}
	}
}
