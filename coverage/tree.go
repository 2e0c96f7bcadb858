package coverage

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"lanehand/coverage/usual"
)

// tree knows the version of each path that was ever asked about, and rereads one only when its stamp moves.
type tree struct {
	root    string
	entries map[string]*entry
	all     []*entry
	// generation grows whenever a version changes; layout, when the list of files may have.
	generation, layout int
	files              []string
	filesAt            int
	// printed is the fingerprint as of the generation printedAt.
	printed   string
	printedAt int
}

type entry struct {
	abs   string
	stamp stamp
	// version is "" until the content is read.
	version string
	// racy says that the content was read so soon after a write that another could leave the stamp as it is.
	racy     bool
	children []fs.DirEntry
}

// stamp is what stat says of a path. The zero stamp is a missing one.
type stamp struct {
	mode              fs.FileMode
	size              int64
	modified, changed int64
	inode             uint64
}

const (
	missing = "missing"
	// maxHashed is the size above which a file's stamp stands for its content.
	maxHashed = 64 << 20
)

// litter is what tools leave in folders, and no test means to list.
var litter = []string{".git", ".lanehand", "__pycache__", ".pytest_cache", ".vite", ".vite-temp", ".cache", ".DS_Store"}

func newTree(root string) *tree {
	return &tree{root: root, entries: map[string]*entry{}, filesAt: -1}
}

// refresh catches up with the disk.
func (t *tree) refresh() {
	var mu sync.Mutex
	inParallel(t.all, func(e *entry) {
		now := stampOf(e.abs)
		if now == e.stamp && !e.racy {
			return
		}
		before := *e
		e.stamp = now
		if e.version != "" {
			e.read()
		}
		if e.version == before.version && now.mode == before.stamp.mode {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		t.generation++
		if now.mode.IsDir() || before.stamp.mode.IsDir() || filepath.Base(e.abs) == ignoreFile {
			t.layout++
		}
	})
}

// stat returns a path's entry, whose content may be unread.
func (t *tree) stat(path string) *entry {
	e := t.entries[path]
	if e == nil {
		e = &entry{abs: (&Workspace{Root: t.root}).Abs(path)}
		e.stamp = stampOf(e.abs)
		t.entries[path] = e
		t.all = append(t.all, e)
	}
	return e
}

// load returns a path's entry with its version.
func (t *tree) load(path string) *entry {
	e := t.stat(path)
	if e.version == "" {
		e.read()
	}
	return e
}

// preload is load for many distinct paths at once.
func (t *tree) preload(paths []string) {
	var unread []*entry
	for _, path := range paths {
		if e := t.stat(path); e.version == "" {
			unread = append(unread, e)
		}
	}
	inParallel(unread, (*entry).read)
}

func (e *entry) read() {
	e.racy, e.children = e.stamp.mayHide(time.Now()), nil
	sum := sha256.New()
	var err error
	switch {
	case e.stamp == stamp{}:
		e.version = missing
		return
	case e.stamp.mode.IsDir():
		var all []fs.DirEntry
		all, err = os.ReadDir(e.abs)
		e.children = slices.DeleteFunc(slices.Clone(all), func(c fs.DirEntry) bool {
			return slices.Contains(litter, c.Name()) || c.IsDir() && usual.IsOutput(c.Name(), all)
		})
		for _, child := range e.children {
			fmt.Fprintln(sum, child.Name(), child.IsDir())
		}
	case !e.stamp.mode.IsRegular():
		fmt.Fprint(sum, e.stamp.mode.Type())
	case e.stamp.size > maxHashed:
		fmt.Fprint(sum, e.stamp)
	default:
		var content []byte
		content, err = os.ReadFile(e.abs)
		sum.Write(content)
	}
	if e.version = hex.EncodeToString(sum.Sum(nil)[:16]); err != nil {
		e.version = "unreadable"
	}
}

// clockLag is how far a file's time may be behind the clock.
const clockLag = 20 * time.Millisecond

// latest is when the path last changed, in any way.
func (s stamp) latest() time.Time { return time.Unix(0, max(s.modified, s.changed)) }

// isSince reports whether the path may have changed at or after a time.
func (s stamp) isSince(at time.Time) bool {
	return !s.latest().Before(at.Add(-clockLag))
}

// mayHide reports whether a write at now could get the same timestamps.
func (s stamp) mayHide(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.latest().Nanosecond()%int(time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(s.latest()).Abs() < tick
}

// versionOf is the version of a file with this content.
func versionOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// digest identifies values by how they print.
func digest(values ...any) string {
	return versionOf(fmt.Appendf(nil, "%q", values))
}

func inParallel[T any](items []T, do func(T)) {
	var workers sync.WaitGroup
	for part := range slices.Chunk(items, max(256, len(items)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			for _, item := range part {
				do(item)
			}
		})
	}
	workers.Wait()
}
