package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lanehand/server/internal/rules/review"
)

// Clean returns files as `git add` on top of a commit would store them: line ends, filters and encodings applied.
func (r Repo) Clean(ctx context.Context, commit string, files Files) (Files, error) {
	paths := regularPaths(files)
	if len(paths) == 0 {
		return files, nil
	}
	// What is stored already decides whether line ends are converted, and the mode where the file system has none.
	stored, err := r.TreeEntries(ctx, commit, paths)
	if err != nil {
		return nil, err
	}
	stage, done, err := r.stage(ctx, paths, stored)
	if err != nil {
		return nil, err
	}
	defer done()
	for _, name := range paths {
		if err := writeFile(stage.Root, name, files[name]); err != nil {
			return nil, err
		}
	}
	if err := stage.updateIndex(ctx, paths, nil); err != nil {
		return nil, err
	}
	entries, err := stage.IndexEntries(ctx, paths)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(files)
	for name, stored := range entries {
		if isBlob(stored.ID, files[name].Data) {
			all[name] = review.Content{Mode: stored.Mode, Data: files[name].Data}
			delete(entries, name)
		}
	}
	cleaned, err := r.Read(ctx, entries)
	maps.Copy(all, cleaned)
	return all, err
}

// Smudge returns stored files as a checkout would write them.
func (r Repo) Smudge(ctx context.Context, entries Entries) (Files, error) {
	files, err := r.Read(ctx, entries)
	paths := regularPaths(files)
	if err != nil || len(paths) == 0 {
		return files, err
	}
	stage, done, err := r.stage(ctx, paths, entries)
	if err != nil {
		return nil, err
	}
	defer done()
	if _, err := stage.run(ctx, nulList(paths), "checkout-index", "-f", "-z", "--stdin"); err != nil {
		return nil, err
	}
	for _, name := range paths {
		data, err := os.ReadFile(filepath.Join(stage.Root, name))
		if err != nil {
			return nil, err
		}
		files[name] = review.Content{Mode: files[name].Mode, Data: string(data)}
	}
	return files, nil
}

func regularPaths(files Files) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		return files[name].Mode != review.Regular && files[name].Mode != review.Executable
	})
}

// stage makes a scratch working tree with the attributes that govern the paths, and an index with the entries.
func (r Repo) stage(ctx context.Context, paths []string, entries Entries) (stage Repo, done func(), err error) {
	dir, err := r.tempDir()
	if err != nil {
		return r, nil, err
	}
	done = func() { _ = os.RemoveAll(dir) }
	root := filepath.Join(dir, "files")
	stage = r.withIndex(filepath.Join(dir, "index")).with("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+root)
	stage.Root = root
	err = os.Mkdir(root, 0o700)
	seen := map[string]bool{}
	for _, name := range paths {
		for folder := path.Dir(name); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			attributes := path.Join(folder, ".gitattributes")
			if data, missing := os.ReadFile(filepath.Join(r.Root, attributes)); missing == nil {
				err = errors.Join(err, writeFile(root, attributes, review.Content{Data: string(data)}))
			}
		}
	}
	if err = errors.Join(err, stage.setEntries(ctx, entries)); err != nil {
		done()
	}
	return stage, done, err
}

func writeFile(root, name string, content review.Content) error {
	target, permissions := filepath.Join(root, name), os.FileMode(0o600)
	if content.Mode == review.Executable {
		permissions = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return writeText(target, content.Data, permissions)
}

// writeText is os.WriteFile without a copy of the data.
func writeText(name, data string, permissions os.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, permissions)
	if err != nil {
		return err
	}
	_, err = file.WriteString(data)
	return errors.Join(err, file.Close())
}
