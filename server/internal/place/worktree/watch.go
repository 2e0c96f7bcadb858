package worktree

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lanehand/server/internal/rules/remade"
	"lanehand/server/internal/storage/git"
)

// watch knows which paths of a large worktree have changed, so that git need not look at every file. It has no
// goroutine: the system keeps its events until they are asked for. A nil watch knows nothing.
type watch struct {
	events  *notifier
	folders map[int]string
	changed map[string]bool
	// blind are the folders that it does not watch, and that may thus always have changed.
	blind map[string]bool
	// index is the stamp that the index had when we last left it.
	index string
}

// watchedIndex is the size of index, of about 5,000 files, from which a watch saves more than it costs.
var watchedIndex int64 = 400 << 10

const (
	maxWatched = 20_000
	// maxChanged bounds the paths that git is given, since it matches each file against them all.
	maxChanged = 100
)

// changedPaths returns those that may differ from the index. If they are not known, git must look everywhere, and
// changes are watched from before it does.
func (t *Tree) changedPaths(repo git.Repo) (paths []string, known bool) {
	memory := t.memory()
	if w := memory.watch; w != nil && w.read() && w.index == repo.IndexStamp() {
		paths = slices.AppendSeq(slices.Collect(maps.Keys(w.changed)), maps.Keys(w.blind))
		if len(paths) <= maxChanged && !slices.ContainsFunc(paths, isRules) {
			return paths, true
		}
	}
	memory.watch.close()
	memory.watch = nil
	if index, err := os.Stat(filepath.Join(repo.GitDir, "index")); err == nil && index.Size() >= watchedIndex {
		memory.watch = newWatch(t.Root)
	}
	return nil, false
}

// isRules reports whether a file decides how git sees others.
func isRules(name string) bool {
	return path.Base(name) == ".gitignore" || path.Base(name) == ".gitattributes"
}

func newWatch(root string) *watch {
	events, err := newNotifier()
	if err != nil {
		return nil
	}
	w := &watch{events: events, folders: map[int]string{}, changed: map[string]bool{}, blind: map[string]bool{}}
	if w.add(root, ".") != nil {
		w.close()
		return nil
	}
	return w
}

func (w *watch) add(root, folder string) error {
	if kind := remade.Folder(path.Base(folder), func(string) bool { return false }); kind == remade.Dependencies {
		w.blind[folder] = true
		return nil
	}
	id, err := w.events.add(filepath.Join(root, folder))
	if err != nil || len(w.folders) == maxWatched {
		return cmp.Or(err, errors.ErrUnsupported)
	}
	w.folders[id] = folder
	entries, err := os.ReadDir(filepath.Join(root, folder))
	for i := 0; i < len(entries) && err == nil; i++ {
		if entries[i].IsDir() && entries[i].Name() != ".git" {
			err = w.add(root, path.Join(folder, entries[i].Name()))
		}
	}
	return err
}

// read takes in the events so far. It is false if some were lost.
func (w *watch) read() bool {
	return w.events.drain(func(id int, name string, isFolder bool) {
		if changed := path.Join(w.folders[id], name); isFolder || name == "" {
			w.blind[changed] = true
		} else {
			w.changed[changed] = true
		}
	})
}

// onlyLeft says that the index has taken in all changes that have been read, but for some.
func (w *watch) onlyLeft(paths []string) {
	if w == nil {
		return
	}
	clear(w.changed)
	for _, path := range paths {
		w.changed[path] = true
	}
}

func (w *watch) noteIndex(repo git.Repo) {
	if w != nil {
		w.index = repo.IndexStamp()
	}
}

func (w *watch) close() {
	if w != nil {
		w.events.close()
	}
}
