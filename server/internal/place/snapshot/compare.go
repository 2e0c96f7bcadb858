package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// Difference is how a checkout changed between two moments.
type Difference struct {
	Paths         []string
	Before, After git.Files
	// Outside has the files that are ignored, or in a nested repository, at either moment.
	Outside map[string]ext.Outside
	// Renamed gives a new path's old one.
	Renamed map[string]string
	// Skipped changed too, but the snapshots do not hold both versions. Before has the earlier one, if they hold that.
	Skipped map[string]git.Skip
}

// comparison goes through two snapshots together.
type comparison struct {
	*Store
	Difference
	from Moment
	// since is the time before which a change is of no interest.
	since int64
	// files has the two records of each file that may differ.
	files [2]map[string]record
}

// Compare reads the files that differ, and that have changed since a time, in Unix nanoseconds.
func (s *Store) Compare(ctx context.Context, c *checkout.Checkout, from, to Moment, since int64) (Difference, error) {
	both := &comparison{Store: s, from: from, since: since, files: [2]map[string]record{{}, {}}}
	both.Outside, both.Skipped = map[string]ext.Outside{}, map[string]git.Skip{}
	old, err := s.topOf(ctx, c, from)
	if err != nil {
		return Difference{}, err
	}
	top := &entry{record: record{Kind: folder, Key: to.ID}}
	top.Stamp.Changed, _ = ChangedAt(c.Root)
	if err := both.compare("", old, top, 0); err != nil {
		return Difference{}, err
	}
	if both.Before, err = s.contents(ctx, c, both.files[0]); err != nil {
		return Difference{}, err
	}
	if both.After, err = s.contents(ctx, c, both.files[1]); err != nil {
		return Difference{}, err
	}
	both.Paths = slices.DeleteFunc(both.Paths, both.isUnchanged)
	slices.Sort(both.Paths)
	err = both.findRenames(ctx, c.Repo(ctx))
	return both.Difference, err
}

// isUnchanged also takes an ignored log that has only grown, as a running program's does all the time, for unchanged.
func (c *comparison) isUnchanged(path string) bool {
	before, after := c.Before[path], c.After[path]
	isLog := c.Outside[path] == ext.OutsideIgnored && strings.HasSuffix(path, ".log")
	return before == after || isLog && before.Mode == after.Mode && strings.HasPrefix(after.Data, before.Data)
}

// compare is given, for what is gone, the time at which its folder changed.
func (c *comparison) compare(path string, a, b *entry, changed int64) error {
	changed = cmp.Or(b.Stamp.Changed, changed)
	if a.Key != "" && a.Key == b.Key && a.Kind == b.Kind && a.Why == b.Why || b.Kind == disposable {
		return nil
	}
	if changed >= c.since {
		c.note(path, a.record, b.record)
	}
	if a.Kind == leftOut || b.Kind == leftOut {
		return nil
	}
	if err := errors.Join(a.load(c.DB), b.load(c.DB)); err != nil {
		return err
	}
	for i := range b.children {
		child := &b.children[i]
		old := a.child(child.Name)
		if old.Kind == absent && (a.Kind == disposable || c.from.IsReleased()) {
			old.Kind = disposable
		}
		if err := c.compare(below(path, child.Name), old, child, changed); err != nil {
			return err
		}
	}
	for i := range a.children {
		if old := &a.children[i]; b.child(old.Name).Kind == absent {
			if err := c.compare(below(path, old.Name), old, &entry{}, changed); err != nil {
				return err
			}
		}
	}
	return nil
}

// note records how one name differs, apart from what is below it.
func (c *comparison) note(path string, a, b record) {
	skip := func(why string) {
		c.Skipped[path] = git.Skip{Reason: why, Stamp: fmt.Sprint(b.Stamp.Size, "@", b.Stamp.Modified)}
	}
	switch {
	case b.Why != "":
		if a.Why == "" || a.Stamp.Size != b.Stamp.Size || a.Stamp.Modified != b.Stamp.Modified {
			skip(b.Why)
		}
		if a.Kind.isFile() {
			c.files[0][path] = a
		}
	case a.Kind == leftOut:
		skip("has changed or gone, and before that it " + strings.Replace(a.Why, "is ", "was ", 1))
	case a.Kind == disposable && b.Kind.isFile() && b.outside() != "":
	// Rejecting would delete a file that is not the agent's.
	case a.Kind == disposable && b.Kind.isFile() && b.Stamp.Changed < c.from.At:
		skip("was there before the turn, though ignored")
	case a.Kind.isFile() || b.Kind.isFile():
		c.Paths = append(c.Paths, path)
		c.files[0][path], c.files[1][path] = a, b
		if outside := (record{Ignored: a.Ignored || b.Ignored, Nested: a.Nested || b.Nested}).outside(); outside != "" {
			c.Outside[path] = outside
		}
	}
}

func (s *Store) contents(ctx context.Context, c *checkout.Checkout, records map[string]record) (git.Files, error) {
	borrowed := git.Entries{}
	for path, file := range records {
		if file.Kind.isFile() && file.Borrowed {
			borrowed[path] = git.Entry{Mode: modes[file.Kind], ID: file.Key}
		}
	}
	files, err := c.Repo(ctx).ReadLoans(ctx, borrowed)
	for path, file := range records {
		if file.Kind.isFile() && !file.Borrowed && err == nil {
			content := review.Content{Mode: modes[file.Kind]}
			content.Data, err = s.DB.Blob(file.Key)
			files[path] = content
		}
	}
	return c.AsSeen(files), err
}

// findRenames pairs only files that are the repository's own, so that no ignored one comes to be committed or quoted.
func (c *comparison) findRenames(ctx context.Context, repo git.Repo) (err error) {
	deleted, added := git.Files{}, git.Files{}
	for _, path := range c.Paths {
		switch {
		case c.Outside[path] != "":
		case c.After[path].Mode == review.Absent:
			deleted[path] = c.Before[path]
		case c.Before[path].Mode == review.Absent:
			added[path] = c.After[path]
		}
	}
	c.Renamed, err = repo.Renames(ctx, deleted, added)
	return err
}
