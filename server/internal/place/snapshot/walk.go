package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/remade"
	"lanehand/server/internal/storage/git"
)

// walk is the taking of one snapshot. It first looks at every name, then decides what fits (quota.go), and only then
// reads what has changed (contents.go).
type walk struct {
	*Store
	ctx context.Context
	at  *checkout.Checkout
	// began is by the file system's clock.
	began int64
	// keepHeld has it go on holding all that the last snapshot held, so that no edit can be hidden by ignoring its file.
	keepHeld bool
	// withOutput has it take build output for work.
	withOutput bool
	// ours are the folders of Lanehand's own, which a checkout may happen to hold.
	ours []string
	// listed has the folders that have been read ahead, and repositories those that are met, both by path.
	listed       sync.Map
	repositories map[string]*repository
	roots        []ignoredRoot
	// fresh counts the files that the last snapshot did not have as they are.
	fresh int
}

// within is what a name takes from the folders above it.
type within struct {
	repo *repository
	// dependencies is true in such a folder that git does not ignore whole, as it tracks some file there.
	ignored, dependencies bool
	// quota is that of the ignored folder. With heldOnly, names that the last snapshot lacks are passed over.
	quota    *quota
	heldOnly bool
}

// readAhead lists, on all cores and while git looks for ignored files, the folders that the last snapshot went into.
func (w *walk) readAhead(top *entry) {
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	var read func(path string, old *entry)
	// spread leaves a folder to another core, if one is free.
	spread := func(path string, old *entry) {
		if !work.TryGo(func() error { read(path, old); return nil }) {
			read(path, old)
		}
	}
	read = func(path string, old *entry) {
		if old.load(w.DB) != nil {
			*old = entry{record: record{Name: old.Name}} // the last snapshot only saves work
			return
		}
		if entries, err := w.list(path); err == nil {
			w.listed.Store(path, entries)
		}
		for i := range old.children {
			if child := &old.children[i]; child.Kind == folder {
				spread(below(path, child.Name), child)
			}
		}
	}
	spread("", top)
	_ = work.Wait() // none fails
}

func (w *walk) list(path string) ([]entry, error) {
	if entries, listed := w.listed.LoadAndDelete(path); listed {
		return entries.([]entry), nil
	}
	entries, err := readFolder(filepath.Join(w.at.Root, path))
	slices.SortFunc(entries, byName)
	return entries, err
}

// visit settles what becomes of an entry, which was old in the last snapshot.
func (w *walk) visit(path string, e, old, parent *entry, in within) error {
	root := !in.ignored && in.repo.ignores(path)
	in.ignored = in.ignored || root
	e.Ignored, e.Nested = in.ignored, in.repo.prefix != ""
	made := remade.Work
	if e.Kind == folder {
		made = remade.Folder(e.Name, parent.has)
	}
	if made == remade.Output && w.withOutput {
		made = remade.Work
	}
	if w.mayDrop(e, old) && (made != remade.Work || in.dependencies || w.isRemadeFile(path, e, old)) {
		e.leaveOut(disposable, "")
		return nil
	}
	in.dependencies = in.dependencies || made == remade.Dependencies
	if root {
		in.quota = &quota{}
		w.roots = append(w.roots, ignoredRoot{path, e, old, in})
	}
	if e.Kind == folder {
		return w.enter(path, e, old, in)
	}
	w.note(e, old)
	in.quota.count(e)
	return nil
}

func (w *walk) mayDrop(e, old *entry) bool { return e.Ignored && (!w.keepHeld || !old.held()) }

func (w *walk) isRemadeFile(path string, e, old *entry) bool {
	switch {
	case e.Kind == folder, w.withOutput:
		return false
	case e.Kind != executable:
		return remade.File(e.Name)
	case e.Stamp == old.Stamp:
		return old.Kind == disposable
	}
	return isProgram(filepath.Join(w.at.Root, path)) || remade.File(e.Name)
}

func isProgram(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	_, _ = file.Read(start) // a shorter file is no program
	return remade.Program(string(start))
}

// note gives a file what is known of it from the last snapshot, if it has not changed since.
func (w *walk) note(e, old *entry) {
	e.Racy = e.Stamp.Changed >= w.began
	if e.Stamp.Size > git.MaxFileSize {
		e.leaveOut(leftOut, git.TooLarge(e.Stamp.Size))
	}
	if e.Stamp == old.Stamp && e.Kind == old.Kind && !old.Racy {
		e.Key, e.Borrowed = old.Key, old.Borrowed
	} else if e.held() {
		w.fresh++
	}
}

func (w *walk) enter(path string, e, old *entry, in within) (err error) {
	if slices.Contains(w.ours, path) {
		e.leaveOut(disposable, "")
		return nil
	}
	e.children, err = w.list(path)
	switch {
	case err != nil && path == "":
		return err
	case errors.Is(err, fs.ErrNotExist):
		e.Kind = absent
		return nil
	case err != nil:
		e.leaveOut(leftOut, git.Unreadable(err))
		return nil
	case w.mayDrop(e, old) && remade.Marked(e.has):
		e.leaveOut(disposable, "")
		return nil
	}
	if path != "" && e.has(".git") {
		if in.repo, err = w.nested(path, e, old, in.repo); err != nil || e.Kind != folder {
			return err
		}
	}
	e.children = slices.DeleteFunc(e.children, func(child entry) bool {
		return child.Name == ".git" || in.heldOnly && !old.child(child.Name).held()
	})
	for i := 0; i < len(e.children) && err == nil && !in.quota.exceeded(); i++ {
		child := &e.children[i]
		err = w.visit(below(path, child.Name), child, old.child(child.Name), e, in)
	}
	return errors.Join(err, w.ctx.Err())
}

// nested returns the repository that a folder is the top of, or else the one around it.
func (w *walk) nested(path string, e, old *entry, around *repository) (*repository, error) {
	found, ok := w.at.Repo(w.ctx).Nested(w.ctx, path)
	if !ok {
		return around, nil
	}
	if found.CommonDir == w.at.Git.CommonDir {
		e.leaveOut(leftOut, "is another checkout of this repository")
		return around, nil
	}
	repo := w.meet(path, found, e, old)
	// One that git cannot read is kept whole, like a plain folder.
	repo.ignored, _ = found.Ignored(w.ctx)
	return repo, w.ctx.Err()
}
