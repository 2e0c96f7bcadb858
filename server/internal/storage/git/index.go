package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// IndexEntries returns those of the paths that the index has.
func (r Repo) IndexEntries(ctx context.Context, paths []string) (Entries, error) {
	return r.entries(ctx, paths, 1, "ls-files", "-s", "-z")
}

// Hidden returns those of the paths whose files git has been told to overlook, by the option that did so.
func (r Repo) Hidden(ctx context.Context, paths []string) (map[string][]string, error) {
	hidden := map[string][]string{}
	return hidden, r.eachListed(ctx, paths, []string{"ls-files", "-s", "-v", "-z"}, func(path string, fields []string) {
		if tag := fields[0]; tag == "S" || tag == "s" {
			hidden[SkipWorktree] = append(hidden[SkipWorktree], path)
		}
		if tag := fields[0]; tag == "h" || tag == "s" {
			hidden["--assume-unchanged"] = append(hidden["--assume-unchanged"], path)
		}
	})
}

// SkipWorktree is also how a sparse checkout leaves files out.
const SkipWorktree = "--skip-worktree"

func (r Repo) setEntries(ctx context.Context, entries Entries) (err error) {
	if len(entries) == 0 {
		return nil
	}
	// Even a removal takes an id, of the right length for the repository's hash.
	var anyID string
	for _, e := range entries {
		anyID = cmp.Or(anyID, e.ID)
	}
	if anyID == "" {
		if anyID, err = r.line(ctx, "", "hash-object", "--stdin"); err != nil {
			return err
		}
	}
	var removals, additions strings.Builder
	for path, e := range entries {
		if e.ID == "" {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", anyID, path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", e.Mode, e.ID, path)
		}
	}
	_, err = r.run(ctx, removals.String()+additions.String(), "update-index", "-z", "--index-info")
	return err
}

// updateIndex reads files into one of our own indexes, and takes others out.
func (r Repo) updateIndex(ctx context.Context, add, remove []string) (err error) {
	if len(remove) > 0 {
		_, err = r.run(ctx, nulList(remove), "update-index", "--force-remove", "-z", "--stdin")
	}
	if len(add) > 0 && err == nil {
		_, err = r.run(ctx, nulList(add), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	return err
}

// EditTree returns the tree that a commit or tree becomes with the entries set. "" is the empty tree.
func (r Repo) EditTree(ctx context.Context, base string, entries Entries) (string, error) {
	dir, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	private := r.withIndex(filepath.Join(dir, "index")).configured("core.ignoreCase=false")
	if base != "" {
		if _, err := private.run(ctx, "", "read-tree", base); err != nil {
			return "", err
		}
	}
	if err := private.setEntries(ctx, entries); err != nil {
		return "", err
	}
	return private.writeTree(ctx)
}

// writeTree does not look for the files' objects, which a partial clone would fetch.
func (r Repo) writeTree(ctx context.Context) (string, error) {
	return r.line(ctx, "", "write-tree", "--missing-ok")
}

// withIndex works on an index of ours, free of the features that belong to the user's.
func (r Repo) withIndex(path string) Repo {
	return r.with("GIT_INDEX_FILE="+path).configured("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false",
		"core.fsmonitor=false", "core.untrackedCache=false", "core.ignoreStat=false", "core.safecrlf=false")
}

// configured overrides settings, each NAME=value.
func (r Repo) configured(settings ...string) Repo {
	for _, setting := range settings {
		r.options = append(r.options[:len(r.options):len(r.options)], "-c", setting)
	}
	return r
}

// IndexOverlooking returns an index like the checkout's, with which git does not look at some files and folders.
// It is "" if none of them is tracked.
func (r Repo) IndexOverlooking(ctx context.Context, paths []string) (string, error) {
	tracked, err := r.list(ctx, append([]string{"ls-files", "-z", "--"}, paths...)...)
	if err != nil || len(tracked) == 0 {
		return "", err
	}
	dir, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "index")
	if err := copyIndex(r.indexFile(), copied); err != nil {
		return "", err
	}
	if _, err := r.withIndex(copied).run(ctx, nulList(tracked), "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
		return "", err
	}
	index, err := os.ReadFile(copied)
	return string(index), err
}

// MovedSince gives the new path of each file of a commit that the index has under another name.
func (r Repo) MovedSince(ctx context.Context, commit string) (map[string]string, error) {
	items, err := r.list(ctx, "diff-index", "--cached", "-z", "--name-status", "-M", "--diff-filter=R", commit, "--")
	moved := map[string]string{}
	for ; len(items) > 2; items = items[3:] {
		moved[items[1]] = items[2]
	}
	return moved, err
}
