package coverage

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"
)

// history holds the latest records of every test, from all checkouts and branches.
type history struct {
	blobs *blobs

	mu sync.Mutex
	// batches are in the order in which they were recorded.
	batches []*batch
	index   *recordIndex
	added   int
}

// recordIndex finds records by project, then by test file and name, newest first. It never changes once built.
type recordIndex struct {
	files map[fileKey]map[string][]recordRef
}

type fileKey struct{ project, file string }

type recordRef struct {
	batch *batch
	*record
}

const (
	// recordsPerTest bounds how many branches and worktrees can be returned to without a run.
	recordsPerTest = 8
	// maxBatches bounds the cache: beyond it the oldest runs go, whatever they hold.
	maxBatches = 1000
	sweepEvery = 100
)

// current returns the index, which is a new one after each addition.
func (h *history) current() *recordIndex {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.load()
	return h.index
}

func (h *history) add(b *batch) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.load()
	b.key = fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()[:8])
	h.batches = append(h.batches, b)
	h.reindex()
	if h.added++; h.added%sweepEvery == 0 {
		h.sweep()
	}
	return h.blobs.write(runsFolder, b.key, b)
}

func (h *history) load() {
	if h.index != nil {
		return
	}
	for _, key := range h.blobs.keys(runsFolder) {
		if b := (&batch{key: key}); h.blobs.read(runsFolder, key, b) {
			h.batches = append(h.batches, b)
		} else {
			h.blobs.remove(runsFolder, key)
		}
	}
	h.reindex()
	h.sweep()
}

// reindex also drops the batches that no longer hold a record worth keeping.
func (h *history) reindex() {
	h.index = &recordIndex{files: map[fileKey]map[string][]recordRef{}}
	var kept []*batch
	for _, b := range slices.Backward(h.batches) {
		if len(kept) < maxBatches && h.index.add(b) {
			kept = append(kept, b)
		} else {
			h.blobs.remove(runsFolder, b.key)
		}
	}
	slices.Reverse(kept)
	h.batches = kept
}

// add indexes a batch that is older than those before it, and reports whether any record was wanted.
func (x *recordIndex) add(b *batch) (wanted bool) {
	for i := range b.Records {
		r := &b.Records[i]
		key := fileKey{b.Project, r.File}
		if x.files[key] == nil {
			x.files[key] = map[string][]recordRef{}
		}
		newer := x.files[key][r.Name]
		// Running again on the same content must not push other branches' records out.
		repeated := slices.ContainsFunc(newer, func(n recordRef) bool { return n.batch.Content == b.Content && n.batch.Root == b.Root })
		if len(newer) < recordsPerTest && !repeated {
			x.files[key][r.Name], wanted = append(newer, recordRef{b, r}), true
		}
	}
	return wanted
}

func (h *history) sweep() {
	needed := map[string]bool{}
	for _, b := range h.batches {
		for _, f := range b.Facts {
			if f.Kind.isSource() {
				needed[outlineKey(b.Revision, f.Name, f.Value)] = true
			}
		}
	}
	h.blobs.sweep(needed)
}
