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
	// A deleted test's record is never replaced, and so holds on to its whole run. Therefore a project's oldest runs
	// also go once together they exceed both so many bytes and so many times the largest.
	projectBytes, projectRuns = 64 << 20, 2 * recordsPerTest
	// Each edit may add an outline and listings. They are swept after so many writes, down to so many listings.
	sweepEvery                   = 200
	minListings, listingsPerFile = 5000, 2 * recordsPerTest
)

// current returns the index, which is a new one after each addition or sweep.
func (h *history) current() *recordIndex {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.load(); h.blobs.writes.Load() >= sweepEvery {
		h.reindex()
		h.sweep()
	}
	return h.index
}

func (h *history) add(b *batch) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.load()
	b.key = fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()[:8])
	err := h.blobs.write(runsFolder, b.key, b)
	h.hold(b)
	h.reindex()
	return err
}

// latest returns a project's last run in a checkout, or nil.
func (h *history) latest(project, root string) *batch {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.load()
	for _, b := range slices.Backward(h.batches) {
		if b.Project == project && b.Root == root {
			return b
		}
	}
	return nil
}

func (h *history) hold(b *batch) {
	b.size, h.batches = h.blobs.stamp(runsFolder, b.key).size, append(h.batches, b)
}

func (h *history) load() {
	if h.index != nil {
		return
	}
	for _, key := range h.blobs.keys(runsFolder) {
		if b := (&batch{key: key}); h.blobs.read(runsFolder, key, b) {
			h.hold(b)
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
	largest, used := map[string]int64{}, map[string]int64{}
	for _, b := range h.batches {
		largest[b.Project] = max(largest[b.Project], b.size)
	}
	for _, b := range slices.Backward(h.batches) {
		fits := used[b.Project]+b.size <= max(projectBytes, projectRuns*largest[b.Project])
		if fits && len(kept) < maxBatches && h.index.add(b) {
			kept, used[b.Project] = append(kept, b), used[b.Project]+b.size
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
		// Nor must plain runs, of which a checkout needs only its last.
		repeated := slices.ContainsFunc(newer, func(n recordRef) bool {
			return n.batch.Root == b.Root && (n.batch.Content == b.Content || b.Plain)
		})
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
				needed[outlineKey(b.Revision, b.Toolchain, f.Name, f.Value)] = true
			}
		}
	}
	h.blobs.sweep(needed, max(minListings, listingsPerFile*len(h.index.files)))
}
