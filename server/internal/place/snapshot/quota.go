package snapshot

import (
	"cmp"
	"fmt"
	"slices"
)

// How much of a checkout's ignored files is kept.
const (
	MaxIgnoredFiles = 10_000
	MaxIgnoredBytes = 256 << 20
)

// quota counts ignored files. A nil one counts nothing.
type quota struct {
	files int
	bytes int64
}

func (q *quota) count(e *entry) {
	if q != nil {
		q.files++
	}
	if q != nil && e.Kind != leftOut {
		q.bytes += e.Stamp.Size
	}
}

func (q *quota) exceeded() bool {
	return q != nil && (q.files > MaxIgnoredFiles || q.bytes > MaxIgnoredBytes)
}

// share is how much of the whole allowance it takes.
func (q *quota) share() float64 {
	return max(float64(q.files)/MaxIgnoredFiles, float64(q.bytes)/MaxIgnoredBytes)
}

// ignoredRoot is an ignored file or folder that is in no other.
type ignoredRoot struct {
	path   string
	e, old *entry
	in     within
}

var overQuota = fmt.Sprintf("is too large to keep a copy of (the limit for ignored files is %d of them, or %d MiB)",
	MaxIgnoredFiles, MaxIgnoredBytes>>20)

// fit leaves out the largest of the ignored files and folders, until the rest are within the quota.
func (w *walk) fit() error {
	slices.SortStableFunc(w.roots, func(a, b ignoredRoot) int { return cmp.Compare(a.in.quota.share(), b.in.quota.share()) })
	var total quota
	for _, root := range w.roots {
		with := quota{total.files + root.in.quota.files, total.bytes + root.in.quota.bytes}
		switch {
		case !with.exceeded():
			total = with
		case !root.e.held():
		case w.mayDrop(root.e, root.old):
			root.e.leaveOut(leftOut, overQuota)
		case root.e.Kind == folder:
			// What it had before the turn can still be compared.
			root.e.Why = "has new files that are not shown, as it " + overQuota
			root.in.quota, root.in.heldOnly = nil, true
			if err := w.enter(root.path, root.e, root.old, root.in); err != nil {
				return err
			}
		}
	}
	return nil
}
