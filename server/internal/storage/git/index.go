package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrIndexLocked reports that another git process holds the user's index.
var ErrIndexLocked = errors.New("another git process is using the index; if none is running, remove index.lock from the git directory")

// IndexEntries returns those of the paths that the index has.
func (r Repo) IndexEntries(ctx context.Context, paths []string) (Entries, error) {
	return r.entries(ctx, paths, 1, "ls-files", "-s", "-z")
}

// AwaitIndex waits a moment for the index to be free, since editors take it for short spells.
func (r Repo) AwaitIndex() error {
	for range 40 {
		if _, err := os.Lstat(filepath.Join(r.GitDir, "index.lock")); errors.Is(err, os.ErrNotExist) {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return ErrIndexLocked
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

// SetIndex changes entries of the index, all or none, and leaves the rest as they are. Hidden files stay hidden.
func (r Repo) SetIndex(ctx context.Context, entries Entries) error {
	hidden, err := r.Hidden(ctx, slices.DeleteFunc(entries.Paths(), func(path string) bool { return entries[path].ID == "" }))
	if err == nil {
		err = r.whenIndexIsFree(func() error { return r.setEntries(ctx, entries) })
	}
	if err != nil {
		return err
	}
	for option, paths := range hidden {
		// The entries are set, so a failure here must not have the caller take the branch back.
		_ = r.whenIndexIsFree(func() error {
			_, err := r.run(ctx, nulList(paths), "update-index", option, "-z", "--stdin")
			return err
		})
	}
	return nil
}

func (r Repo) whenIndexIsFree(write func() error) (err error) {
	for range 3 {
		if err = r.AwaitIndex(); err != nil {
			return err
		}
		if err = write(); err == nil {
			return nil
		}
	}
	return err
}

func (r Repo) setEntries(ctx context.Context, entries Entries) error {
	if len(entries) == 0 {
		return nil
	}
	// Even a removal takes an id, of the right length for the repository's hash.
	anyID, err := r.line(ctx, "", "hash-object", "--stdin")
	if err != nil {
		return err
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

// RefreshIndex lets the index see that files match it, as git's plumbing needs. Failing to is harmless.
func (r Repo) RefreshIndex(ctx context.Context) {
	_, _ = r.run(ctx, "", "update-index", "-q", "--refresh")
}

// EditTree returns the tree that a commit or tree becomes with the entries set. "" is the empty tree.
func (r Repo) EditTree(ctx context.Context, base string, entries Entries) (string, error) {
	dir, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	private := r.withIndex(filepath.Join(dir, "index"))
	if base != "" {
		if _, err := private.run(ctx, "", "read-tree", base); err != nil {
			return "", err
		}
	}
	if err := private.setEntries(ctx, entries); err != nil {
		return "", err
	}
	return private.line(ctx, "", "write-tree")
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
