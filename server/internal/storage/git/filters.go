package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ShareKeys lets git-crypt, which looks for its keys in each worktree's own git directory, find those of the repository.
func (p Place) ShareKeys() {
	const keys = "git-crypt"
	own, shared := filepath.Join(p.GitDir, keys), filepath.Join(p.CommonDir, keys)
	if exists(shared) && !exists(own) {
		relative, _ := filepath.Rel(p.GitDir, shared)
		_ = os.Symlink(relative, own) // the filter says so itself if it cannot work
	}
}

// Filtered returns those of the paths that git stores in a form which nobody could review, such as encrypted.
// A pointer of LFS can be read, and its file may be huge.
func (r Repo) Filtered(ctx context.Context, paths []string) ([]string, error) {
	return r.filteredBut(ctx, paths, lfs)
}

func (r Repo) filteredBut(ctx context.Context, paths []string, passedOver ...string) (filtered []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	passedOver = append(passedOver, "unspecified", "unset", "set")
	out, err := r.run(ctx, nulList(paths), "check-attr", "-z", "--stdin", "filter")
	for fields := strings.Split(out, "\x00"); len(fields) > 3; fields = fields[3:] {
		if !slices.Contains(passedOver, fields[2]) {
			filtered = append(filtered, fields[0])
		}
	}
	return filtered, err
}

// Refilter returns the tree of a commit from a machine that may lack this repository's filters, with each changed file
// stored as its filter would have it here, such as encrypted. One that was only moved is in that form already, and so is
// one that is as in the commit which the machine was given.
func (r Repo) Refilter(ctx context.Context, commit string, changed Difference, given string) (tree string, err error) {
	paths, err1 := r.filteredBut(ctx, changed.Paths())
	had, err2 := r.TreeEntries(ctx, given, paths)
	stored := map[string]bool{"": true}
	for _, path := range paths {
		stored[had[path].ID], stored[changed.Old[path].ID] = true, true
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return stored[changed.New[path].ID] })
	if err := errors.Join(err1, err2); err != nil || len(paths) == 0 {
		return commit + "^{tree}", err
	}
	files, err := r.ReadTree(ctx, commit, paths)
	if err != nil {
		return "", err
	}
	if files, err = r.withoutMissingLFS().Clean(ctx, given, files); err != nil {
		return "", err
	}
	entries, err := r.Write(ctx, files)
	if err != nil {
		return "", err
	}
	return r.EditTree(ctx, commit, entries)
}

// Readable is ReadTree with the filtered files as a checkout would have them.
func (r Repo) Readable(ctx context.Context, tree string, paths, filtered []string) (Files, error) {
	files, err := r.ReadTree(ctx, tree, paths)
	if err != nil || len(filtered) == 0 {
		return files, err
	}
	entries, err := r.TreeEntries(ctx, tree, filtered)
	if err != nil {
		return nil, err
	}
	smudged, err := r.Smudge(ctx, entries)
	maps.Copy(files, smudged)
	return files, err
}

// Storable is the inverse of Readable. A file that reads as a commit's own does is stored as that is.
func (r Repo) Storable(ctx context.Context, commit string, files Files) (Files, error) {
	filtered, err := r.Filtered(ctx, slices.Collect(maps.Keys(files)))
	if err != nil || len(filtered) == 0 {
		return files, err
	}
	readable, err1 := r.Readable(ctx, commit, nil, filtered)
	stored, err2 := r.ReadTree(ctx, commit, filtered)
	edited := Files{}
	for _, path := range filtered {
		if files[path] == readable[path] {
			files[path] = stored[path]
		} else {
			edited[path] = files[path]
		}
	}
	cleaned, err3 := r.Clean(ctx, commit, edited)
	maps.Copy(files, cleaned)
	return files, errors.Join(err1, err2, err3)
}
