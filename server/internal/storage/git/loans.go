package git

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Loans lets a snapshot name git's copy of a file in place of making its own. It is a bare repository of ours, with hard
// links to the object files of others. So it takes no room, and their `git gc` cannot take anything out of it.
type Loans struct {
	mu sync.Mutex
	// linked has the stamp that each folder of loose objects had when its files were linked.
	linked map[string]string
}

func (p Place) loansDir() string { return filepath.Join(p.StateDir(), "loans") }

func (r Repo) loans() Repo {
	r.Root = r.StateDir()
	r.env = r.env.Without("GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES").With("GIT_DIR=" + r.loansDir())
	return r
}

// Take links all the objects that a lender has now into the loans of r. What cannot be linked is not lent.
func (l *Loans) Take(ctx context.Context, r Repo, lender Place) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !exists(filepath.Join(r.loansDir(), "objects", "pack")) {
		format, err := r.line(ctx, "", "rev-parse", "--show-object-format")
		if err != nil {
			return err
		}
		l.linked = nil
		if err := r.initBare(ctx, r.loansDir(), "--object-format="+format); err != nil {
			return err
		}
	}
	if l.linked == nil {
		l.linked = map[string]string{}
	}
	// Loose objects come first, since git removes one only after it has packed it.
	folders, _ := os.ReadDir(lender.objects())
	for _, folder := range folders {
		source := filepath.Join(lender.objects(), folder.Name())
		if info, err := folder.Info(); err == nil && len(folder.Name()) == 2 && l.linked[source] != stamp(info) {
			linkAll(source, filepath.Join(r.loansDir(), "objects", folder.Name()), func(string) bool { return true })
			l.linked[source] = stamp(info)
		}
	}
	isPack := func(name string) bool { return filepath.Ext(name) == ".pack" || filepath.Ext(name) == ".idx" }
	for replaced := true; replaced && ctx.Err() == nil; {
		replaced = linkAll(filepath.Join(lender.objects(), "pack"), filepath.Join(r.loansDir(), "objects", "pack"), isPack)
	}
	return nil
}

// linkAll reports whether a file went away meanwhile.
func linkAll(from, to string, wanted func(name string) bool) (replaced bool) {
	_ = os.Mkdir(to, 0o700)
	files, _ := os.ReadDir(from)
	for _, file := range files {
		if !wanted(file.Name()) || strings.HasPrefix(file.Name(), "tmp") || strings.HasPrefix(file.Name(), ".tmp") {
			continue
		}
		source := filepath.Join(from, file.Name())
		err := os.Link(source, filepath.Join(to, file.Name()))
		replaced = replaced || errors.Is(err, fs.ErrNotExist) && !exists(source)
	}
	return replaced
}

// Return lets go of the packs, and of the loose objects that the repository no longer has. The others would be slow to
// link again.
func (l *Loans) Return(p Place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.linked = nil
	objects := filepath.Join(p.loansDir(), "objects")
	files, _ := fs.Glob(os.DirFS(objects), "*/*")
	for _, file := range files {
		if strings.HasPrefix(file, "pack/") || !exists(filepath.Join(p.objects(), file)) {
			_ = os.Remove(filepath.Join(objects, file))
		}
	}
}

// Drop lets go of them all.
func (l *Loans) Drop(p Place) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return os.RemoveAll(p.loansDir())
}

// LoanSizes returns the size of each object, or -1 for one that is not on loan.
func (r Repo) LoanSizes(ctx context.Context, ids []string) (sizes []int64, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = r.loans().follow(ctx, strings.Join(ids, "\n")+"\n", func(out *bufio.Reader) error {
		for range ids {
			line, err := out.ReadString('\n')
			if err != nil {
				return err
			}
			size, missing := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
			if missing != nil {
				size = -1
			}
			sizes = append(sizes, size)
		}
		return nil
	}, "cat-file", "--batch-check=%(objectsize)", "--buffer")
	return sizes, err
}

// ReadLoans is Read for objects that are on loan.
func (r Repo) ReadLoans(ctx context.Context, entries Entries) (Files, error) {
	return r.loans().Read(ctx, entries)
}
