package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lfs is the name of Git LFS as a filter. A commit holds a pointer, of at most maxPointer bytes, in place of each of its files.
const (
	lfs        = "lfs"
	maxPointer = 1024
)

var pointer = regexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n`)

// HasLFS reports whether git-lfs is installed.
func (r Repo) HasLFS() bool {
	_, err := r.env.LookPath("git-lfs", "")
	return err == nil
}

// RunsLFS reports whether git is also set to use it.
func (r Repo) RunsLFS(ctx context.Context) bool {
	commands, _ := r.optional(ctx, "config", "--get-regexp", `^filter\.lfs\.(smudge|process)$`)
	return commands != "" && r.HasLFS()
}

// withoutMissingLFS leaves files as pointers where git is set to use a git-lfs that is not there, and would fail.
func (r Repo) withoutMissingLFS() Repo {
	if r.HasLFS() {
		return r
	}
	return r.configured("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.required=false")
}

// PointedTo lists the objects of LFS that any of the files is a pointer to.
func (r Repo) PointedTo(ctx context.Context, files []Entry) ([]string, error) {
	var ids strings.Builder
	for _, file := range files {
		if file.ID != "" {
			ids.WriteString(file.ID + "\n")
		}
	}
	sizes, err := r.run(ctx, ids.String(), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return nil, err
	}
	small := Entries{}
	for line := range strings.Lines(sizes) {
		id, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		if bytes, missing := strconv.Atoi(size); missing == nil && bytes <= maxPointer {
			small[id] = entry("100644", id)
		}
	}
	texts, err := r.Read(ctx, small)
	objects := map[string]bool{}
	for _, text := range texts {
		if match := pointer.FindStringSubmatch(text.Data); match != nil {
			objects[match[1]] = true
		}
	}
	return slices.Sorted(maps.Keys(objects)), err
}

// FillPointers checks out again the files of LFS that a worktree of ours has only as pointers, since git-lfs or their
// objects may have come since. It returns those that are pointers still.
func (r Repo) FillPointers(ctx context.Context) ([]string, error) {
	magic := r
	magic.options = slices.DeleteFunc(slices.Clone(r.options), func(option string) bool { return option == "--literal-pathspecs" })
	paths, err := magic.list(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	pointers := r.pointersAmong(paths)
	if err != nil || len(pointers) == 0 || !r.RunsLFS(ctx) {
		return slices.Sorted(maps.Keys(pointers)), err
	}
	paths = slices.Sorted(maps.Keys(pointers))
	for _, path := range paths {
		_ = os.Chtimes(filepath.Join(r.Root, path), time.Time{}, time.Unix(1, 0)) // or git would take it for up to date
	}
	if _, failed := r.run(ctx, nulList(paths), "checkout-index", "--force", "--index", "-z", "--stdin"); failed != nil {
		// Git removes a file before it runs the filter.
		for path, text := range pointers {
			if !exists(filepath.Join(r.Root, path)) {
				err = errors.Join(err, os.WriteFile(filepath.Join(r.Root, path), text.data, text.mode))
			}
		}
	}
	return slices.Sorted(maps.Keys(r.pointersAmong(paths))), err
}

type pointerFile struct {
	data []byte
	mode fs.FileMode
}

func (r Repo) pointersAmong(paths []string) map[string]pointerFile {
	pointers := map[string]pointerFile{}
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(r.Root, path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxPointer {
			continue
		}
		if data, _ := os.ReadFile(filepath.Join(r.Root, path)); pointer.Match(data) {
			pointers[path] = pointerFile{data, info.Mode()}
		}
	}
	return pointers
}

// LargeStore is the folder in which git-lfs keeps a repository's objects, each under its SHA-256.
type LargeStore string

// LargeStore finds the repository's.
func (r Repo) LargeStore(ctx context.Context) (LargeStore, error) {
	folder, err := r.optional(ctx, "config", "--type=path", "lfs.storage")
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(r.CommonDir, cmp.Or(folder, lfs))
	}
	return LargeStore(filepath.Join(folder, "objects")), err
}

func (s LargeStore) path(id string) string { return filepath.Join(string(s), id[:2], id[2:4], id) }

// Has reports whether it holds an object.
func (s LargeStore) Has(id string) bool { return IsID(id) && exists(s.path(id)) }

// Open reads an object.
func (s LargeStore) Open(id string) (*os.File, error) {
	if !IsID(id) {
		return nil, fs.ErrNotExist
	}
	return os.Open(s.path(id))
}

// Put adds an object, under the name that its bytes give it.
func (s LargeStore) Put(data io.Reader) (id string, err error) {
	if err := os.MkdirAll(string(s), 0o755); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(string(s), "incoming")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, sum), data)
	if err = errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return "", err
	}
	id = fmt.Sprintf("%x", sum.Sum(nil))
	return id, errors.Join(os.MkdirAll(filepath.Dir(s.path(id)), 0o755), os.Rename(file.Name(), s.path(id)))
}
