package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lanehand/server/internal/rules/review"
)

// Entry is a path's mode and object in a tree or the index. The zero value is an absent path.
type Entry struct {
	Mode review.Mode `json:"mode,omitzero"`
	ID   string      `json:"id,omitzero"`
}

// Submodule is the mode of an entry that names another repository's commit.
const Submodule review.Mode = "160000"

// Files holds contents by path. A path that is not in it is absent.
type Files map[string]review.Content

// Entries holds entries by path. A zero entry, where it is written, removes its path.
type Entries map[string]Entry

// Difference is how two trees differ.
type Difference struct {
	// Old and New have the same paths.
	Old, New Entries
	// Renamed gives a new path's old one.
	Renamed map[string]string
}

// Paths lists the paths that differ, sorted.
func (d Difference) Paths() []string { return slices.Sorted(maps.Keys(d.New)) }

// IsSubmodule reports whether a path is one on either side.
func (d Difference) IsSubmodule(path string) bool {
	return d.Old[path].Mode == Submodule || d.New[path].Mode == Submodule
}

// Diff compares two commits or trees. "" is the empty tree.
func (r Repo) Diff(ctx context.Context, from, to string) (Difference, error) {
	d := Difference{Entries{}, Entries{}, map[string]string{}}
	if from == to {
		return d, nil
	}
	from, to, err := r.orEmpty(ctx, from, to)
	if err != nil {
		return d, err
	}
	items, err := r.list(ctx, "diff-tree", "-r", "-z", "--raw", "-M", from, to)
	for ; len(items) > 1; items = items[2:] {
		fields, source := strings.Fields(items[0][1:]), items[1]
		if fields[4][0] == 'R' {
			items = items[1:]
			d.Renamed[items[1]], d.New[source], d.Old[items[1]] = source, Entry{}, Entry{}
		}
		d.Old[source], d.New[items[1]] = entry(fields[0], fields[2]), entry(fields[1], fields[3])
	}
	return d, err
}

func (r Repo) orEmpty(ctx context.Context, from, to string) (string, string, error) {
	if from != "" && to != "" {
		return from, to, nil
	}
	empty, err := r.line(ctx, "", "mktree")
	if from == "" {
		return empty, to, err
	}
	return from, empty, err
}

func entry(mode, id string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{review.Mode(mode), id}
}

// Patch prints how two commits or trees differ, within the paths if there are any.
func (r Repo) Patch(ctx context.Context, from, to string, paths ...string) (string, error) {
	from, to, err := r.orEmpty(ctx, from, to)
	if err != nil {
		return "", err
	}
	return r.run(ctx, "", append([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", from, to, "--"}, paths...)...)
}

// TreeEntries returns those of the paths that a commit or tree has.
func (r Repo) TreeEntries(ctx context.Context, tree string, paths []string) (Entries, error) {
	if tree == "" {
		return Entries{}, nil
	}
	return r.entries(ctx, paths, 2, "ls-tree", "-r", "-z", tree)
}

func (r Repo) entries(ctx context.Context, paths []string, idField int, args ...string) (Entries, error) {
	found := Entries{}
	return found, r.eachListed(ctx, paths, args, func(path string, fields []string) { found[path] = entry(fields[0], fields[idField]) })
}

// eachListed reads a listing whose lines are fields, a tab and a path.
func (r Repo) eachListed(ctx context.Context, paths, args []string, take func(path string, fields []string)) error {
	if len(paths) == 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	// A command line has a limit, and matching many paths is slower than listing all.
	if len(paths) <= 50 {
		args = append(append(args, "--"), paths...)
	}
	items, err := r.list(ctx, args...)
	for _, item := range items {
		if head, path, _ := strings.Cut(item, "\t"); wanted[path] {
			take(path, strings.Fields(head))
		}
	}
	return err
}

// Read returns the entries' contents. That of a submodule is its commit's id.
func (r Repo) Read(ctx context.Context, entries Entries) (Files, error) {
	files := Files{}
	var paths []string
	var ids strings.Builder
	for path, e := range entries {
		if e.Mode == Submodule {
			files[path] = review.Content{Mode: Submodule, Data: e.ID}
		} else if e.Mode != review.Absent {
			paths = append(paths, path)
			ids.WriteString(e.ID + "\n")
		}
	}
	if len(paths) == 0 {
		return files, nil
	}
	return files, r.follow(ctx, ids.String(), func(out *bufio.Reader) error {
		for _, path := range paths {
			data, err := readObject(out)
			if err != nil {
				return fmt.Errorf("cannot read the stored version of %s: %w", path, err)
			}
			files[path] = review.Content{Mode: entries[path].Mode, Data: data}
		}
		return nil
	}, "cat-file", "--batch=%(objectsize)", "--buffer")
}

func readObject(out *bufio.Reader) (string, error) {
	header, err := out.ReadString('\n')
	if err != nil {
		return "", err
	}
	size, err := strconv.Atoi(strings.TrimSpace(header))
	if err != nil {
		return "", fmt.Errorf("git says %q", header)
	}
	var data strings.Builder
	data.Grow(size)
	for data.Len() < size {
		part, err := out.Peek(min(size-data.Len(), out.Size()))
		if err != nil {
			return "", err
		}
		data.Write(part)
		_, _ = out.Discard(len(part)) // it is in the buffer
	}
	_, err = out.Discard(1)
	return data.String(), err
}

// isBlob reports whether an id is that of these bytes.
func isBlob(id, data string) bool {
	if len(id) > 2*sha1.Size {
		return blobID(sha256.New(), data) == id
	}
	return blobID(sha1.New(), data) == id
}

func blobID(sum hash.Hash, data string) string {
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	for ; data != ""; data = data[min(len(data), 64<<10):] { // in pieces, as it may be large
		_, _ = io.WriteString(sum, data[:min(len(data), 64<<10)])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// freshen reports whether our own objects have a blob, as they do after Clean, and has them keep it as long as a new one.
func (p Place) freshen(data string) (id string, stored bool) {
	id = blobID(sha1.New(), data)
	return id, os.Chtimes(loosePath(p.OwnObjects(), id), time.Time{}, time.Now()) == nil
}

// ReadTree returns the contents of those paths that a commit or tree has.
func (r Repo) ReadTree(ctx context.Context, tree string, paths []string) (Files, error) {
	entries, err := r.TreeEntries(ctx, tree, paths)
	if err != nil {
		return nil, err
	}
	return r.Read(ctx, entries)
}

// Write stores contents exactly as they are.
func (r Repo) Write(ctx context.Context, files Files) (Entries, error) {
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	entries := Entries{}
	var paths []string
	var names strings.Builder
	for path, content := range files {
		if content.Mode == review.Absent || content.Mode == Submodule {
			entries[path] = Entry{content.Mode, content.Data}
			continue
		}
		if id, stored := r.freshen(content.Data); stored {
			entries[path] = Entry{content.Mode, id}
			continue
		}
		name := filepath.Join(dir, strconv.Itoa(len(paths)))
		if err := writeText(name, content.Data, 0o600); err != nil {
			return nil, err
		}
		paths = append(paths, path)
		names.WriteString(name + "\n")
	}
	if len(paths) == 0 {
		return entries, nil
	}
	out, err := r.run(ctx, names.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	for i, id := range strings.Fields(out) {
		entries[paths[i]] = Entry{files[paths[i]].Mode, id}
	}
	return entries, err
}

// Renames pairs new files with the deleted ones that they are most like, and gives each new path's old one.
func (r Repo) Renames(ctx context.Context, deleted, added Files) (map[string]string, error) {
	renamed := Respelt(slices.Collect(maps.Keys(deleted)), slices.Collect(maps.Keys(added)))
	for path, source := range renamed {
		delete(added, path)
		delete(deleted, source)
	}
	if len(deleted) == 0 || len(added) == 0 {
		return renamed, nil
	}
	var trees [2]string
	for i, files := range []Files{deleted, added} {
		entries, err := r.Write(ctx, files)
		if err == nil {
			trees[i], err = r.EditTree(ctx, "", entries)
		}
		if err != nil {
			return nil, err
		}
	}
	difference, err := r.Diff(ctx, trees[0], trees[1])
	maps.Copy(renamed, difference.Renamed)
	return renamed, err
}

// Respelt gives each of the new paths the old one that differs from it only in letter case, if there is one.
func Respelt(old, paths []string) map[string]string {
	folded, pairs := map[string]string{}, map[string]string{}
	for _, path := range old {
		folded[strings.ToLower(path)] = path
	}
	for _, path := range paths {
		if source := folded[strings.ToLower(path)]; source != "" && source != path {
			pairs[path] = source
			delete(folded, strings.ToLower(path))
		}
	}
	return pairs
}
