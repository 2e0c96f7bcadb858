package coverage

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// snapshot is the files as they were when a run began. It tells which of them the run can vouch for.
type snapshot struct {
	at    time.Time
	setup string
	// tree is the fingerprint of all the files.
	tree    string
	entries map[string]entry
	// written has what the tests themselves wrote, and the folders that hold it.
	written map[string]bool
	// unopened has the prose that no process is known to have read during the run.
	unopened map[string]bool
}

// maxPrehashed is the size up to which a file is read before a run, in case a test rewrites it with the same bytes.
const maxPrehashed = 1 << 20

func (q *query) snapshot(p *project) *snapshot {
	// This also reads the files.
	tree := q.tree.fingerprint()
	s := &snapshot{setup: q.setupOf(p), entries: make(map[string]entry, len(q.tree.entries)), written: map[string]bool{}}
	for name, e := range q.tree.entries {
		s.entries[name] = *e
	}
	s.tree = tree
	s.at = time.Now()
	return s
}

func (s *snapshot) noteWritten(file string) {
	for ; !s.written[file]; file = path.Dir(file) {
		s.written[file] = true
	}
}

// edited reports whether someone other than the tests changed a path during the run.
func (s *snapshot) edited(kind factKind, name string, now *entry) bool {
	before, known := s.entries[name]
	switch {
	case s.written[name]:
		return false
	case !known:
		return !now.stamp.latest().Before(s.at)
	case kind == presenceFact:
		return (before.stamp == stamp{}) != (now.stamp == stamp{})
	case before.version == "":
		return before.stamp != now.stamp
	case kind == sourceFact:
		// An edit that was undone may still be what ran.
		return before.stamp != now.stamp || before.version != now.version
	default:
		return before.version != now.version
	}
}

// transient reports whether a path outside the workspace is the system's or the run's own, and so no dependency.
func (q *query) transient(s *snapshot, name string) bool {
	if !filepath.IsAbs(name) {
		return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(litter, part) })
	}
	in := func(dir string) bool { return dir != "" && Within(filepath.ToSlash(dir), filepath.ToSlash(name)) }
	if slices.ContainsFunc([]string{"/proc", "/sys", "/dev", q.w.Scratch}, in) || Within(filepath.ToSlash(name), filepath.ToSlash(q.w.Root)) {
		return true
	}
	if in(os.TempDir()) || in(cmp.Or(q.w.Env.Get("TMPDIR"), "/tmp")) {
		now := stampOf(name)
		return now == stamp{} || !now.mode.IsRegular() || !now.latest().Before(s.at) || s.written[name]
	}
	return false
}
