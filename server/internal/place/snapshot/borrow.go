package snapshot

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"lanehand/server/internal/storage/git"
)

// repository is the checkout's own, or one within it.
type repository struct {
	git.Repo
	// prefix is its folder and a slash, or "".
	prefix  string
	ignored map[string]bool
	// stale is true if its index has changed since it vouched for the borrowed files, of which it lends some or none.
	stale, lends bool
	// due are the files to borrow or read, and large those of its own that are too large for that.
	due, large []placed
	indexed    func() (map[string]git.Indexed, error)
	// sizing guards sizes, which has those of objects on loan, by id.
	sizing sync.Mutex
	sizes  map[string]int64
}

func (w *walk) meet(path string, found git.Repo, e, old *entry) *repository {
	e.Index = found.IndexStamp()
	repo := &repository{Repo: found, stale: e.Index != old.Index, sizes: map[string]int64{}}
	if path != "" {
		repo.prefix = path + "/"
	}
	repo.indexed = sync.OnceValues(func() (map[string]git.Indexed, error) { return found.Indexed(w.ctx, git.Unfiltered) })
	w.repositories[path] = repo
	return repo
}

func (r *repository) own(path string) string { return strings.TrimPrefix(path, r.prefix) }

func (r *repository) ignores(path string) bool { return r.ignored[r.own(path)] }

// Below these, reading files costs less than asking git about them.
const (
	fewFiles = 32
	fewBytes = 1 << 20
)

// borrow has files name git's objects, where those have their very bytes: the file is as git last saw it, no filter
// applies to it, and its object is as long as it is, so that no line end was converted.
func (w *walk) borrow(repo *repository) error {
	w.findInGit(repo)
	var bytes int64
	for _, file := range repo.due {
		bytes += file.Stamp.Size
	}
	if len(repo.due) <= fewFiles && bytes <= fewBytes && (!repo.stale || !repo.lends) {
		return w.renewLoans(repo)
	}
	// Where git cannot say, the files are read.
	indexed, _ := repo.indexed()
	var ids []string
	for _, file := range repo.due {
		known := indexed[repo.own(file.path)]
		if file.Borrowed && file.Key == known.ID {
			continue
		}
		file.Key, file.Borrowed = "", false
		if file.Kind != link && file.isAs(known) {
			ids = append(ids, known.ID)
		}
	}
	if err := errors.Join(w.learnSizes(repo, ids), w.renewLoans(repo)); err != nil {
		return err
	}
	for _, file := range repo.due {
		known := indexed[repo.own(file.path)]
		if size, lent := repo.sizes[known.ID]; lent && size == file.Stamp.Size && file.Kind != link && file.isAs(known) {
			file.Key, file.Borrowed = known.ID, true
		}
	}
	return nil
}

func (r record) isAs(known git.Indexed) bool {
	seen := git.Indexed{ID: known.ID, Changed: r.Stamp.Changed, Modified: r.Stamp.Modified}
	seen.Inode, seen.Size = uint32(r.Stamp.Inode), uint32(r.Stamp.Size)
	return known.ID != "" && known == seen
}

func (w *walk) renewLoans(repo *repository) error {
	if !repo.lends {
		return nil
	}
	return w.loans.Take(w.ctx, w.at.Repo(w.ctx), repo.Place)
}

func (w *walk) learnSizes(repo *repository, ids []string) error {
	repo.sizing.Lock()
	defer repo.sizing.Unlock()
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, known := repo.sizes[id]
		return known
	})
	if len(ids) == 0 {
		return nil
	}
	if err := w.loans.Take(w.ctx, w.at.Repo(w.ctx), repo.Place); err != nil {
		return err
	}
	sizes, err := w.at.Repo(w.ctx).LoanSizes(w.ctx, ids)
	for i, size := range sizes {
		repo.sizes[ids[i]] = size
	}
	return err
}

// borrowAhead asks git about every file while a checkout's first snapshot still looks at them.
func (w *walk) borrowAhead(repo *repository) {
	indexed, _ := repo.indexed()
	if len(indexed) <= fewFiles {
		return
	}
	ids := make([]string, 0, len(indexed))
	for _, file := range indexed {
		ids = append(ids, file.ID)
	}
	_ = w.learnSizes(repo, ids) // borrow meets the same error
}

// findInGit marks the large files that are as git has them, and so can be had again without us.
func (w *walk) findInGit(repo *repository) {
	var pathspecs []string
	for _, file := range repo.large {
		if repo.stale || !file.Borrowed {
			pathspecs = append(pathspecs, git.Literal(repo.own(file.path)))
		}
	}
	if len(pathspecs) == 0 {
		return
	}
	if len(pathspecs) > fewFiles {
		pathspecs = nil
	}
	indexed, _ := repo.Indexed(w.ctx, pathspecs...)
	for _, file := range repo.large {
		file.Borrowed = file.Borrowed && !repo.stale || file.isAs(indexed[repo.own(file.path)])
	}
}
