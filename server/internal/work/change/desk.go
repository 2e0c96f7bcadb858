package change

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// followOffer takes in the reviewer's edits, and then whatever the task has on offer now.
// The review is stored before its folder is made, so a folder that is missing is laid out again from the review.
func (m *Manager) followOffer(ctx context.Context, draft *change) error {
	t := m.Board.Now().Task(draft.ID)
	if draft.Desk == nil {
		if !onDesk(t) {
			return nil
		}
		m.clearDesk(draft)
	}
	_, missing := os.Stat(draft.Root)
	if missing == nil {
		now, err := draft.at.ReadAll(draft.paths())
		if err != nil {
			return err
		}
		for path, content := range now {
			m.see(draft, path, content)
		}
	}
	p := &journal.Plan{Checkout: draft.at}
	if t.Run.Offered && !t.Closed() {
		var err error
		if p.Writes, err = m.takeOffer(ctx, draft, t); err != nil {
			return err
		}
	}
	if missing == nil && len(p.Writes) > 0 {
		return m.take(ctx, p, draft)
	}
	if err := m.save(ctx, "review/refresh", draft); err != nil || missing == nil {
		return err
	}
	return draft.layOut()
}

// takeOffer moves a draft to a task's work, and returns what that does to the desk's files.
func (m *Manager) takeOffer(ctx context.Context, draft *change, t *task.Task) (moves []journal.Move, err error) {
	draft.Title, draft.Session, draft.Dir = t.Title(), t.Run.Session, m.Spaces.Home(t.Origin).Dir()
	old := draft.Desk
	reworked := old == nil || old.Offers != t.Run.Offers
	// The task has come back with nothing new, so its agent will be given those edits.
	if !reworked && onDesk(t) && old.Meanwhile != nil {
		draft.setMeanwhile(nil)
	}
	if !reworked && old.Base == t.Run.Base && old.Head == t.Run.Head {
		return nil, nil
	}
	meanwhile := cmp.Or(draft.Desk, &reviews.Desk{}).Meanwhile
	draft.Desk = &reviews.Desk{Base: t.Run.Base, Head: t.Run.Head, Offers: t.Run.Offers, Offered: map[store.Name]string{}, Meanwhile: meanwhile}
	beside, err := m.ReadBeside(t.Run.Beside, nil)
	if err != nil {
		return nil, err
	}
	if moves, err = draft.restock(ctx, beside, reworked); err != nil {
		return nil, err
	}
	if old == nil && t.Run.Reviewed != "" {
		if err := draft.replay(ctx, t.Run.Reviewed); err != nil {
			return nil, err
		}
	}
	if reworked {
		draft.takeAccount(t)
	}
	draft.annotate(leftOutCheck, slices.Concat(t.Run.LeftOut, t.BuiltOnDismissed()))
	return moves, m.takeEvidence(ctx, draft, t)
}

// takeAccount takes in all that is said of a task's latest work.
func (c *change) takeAccount(t *task.Task) {
	c.Summaries = nil
	if t.Result.Summary != "" {
		c.Summaries = []string{t.Result.Summary}
	}
	c.reply(cmp.Or(t.Run.Replies, t.Result.Summary), func(note reviews.Comment) bool { return note.Sent != nil && note.Reply == "" })
	c.advise(t.Run.Findings)
	c.annotate(flagsCheck, t.Result.Flags)
	c.annotate(testsCheck, nil)
	if t.Run.Evidence == "" {
		c.Tested = nil
		c.annotate(testsCheck, []string{"Tests: " + t.Result.Tests})
	}
}

// restock gives a draft the files of its Desk. Verdicts stay with the hunks that have not changed.
func (c *change) restock(ctx context.Context, beside []review.Beside, reworked bool) (moves []journal.Move, err error) {
	repo := c.at.Repo(ctx)
	work, err := repo.Diff(ctx, c.Desk.Base, c.Desk.Head)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(slices.Concat(work.Paths(), c.paths()), work.IsSubmodule)
	trees, err := c.readable(ctx, paths, c.Desk.Base, c.Desk.Head)
	if err != nil {
		return nil, err
	}
	bases, heads, outside := trees[0], trees[1], map[string]ext.Outside{}
	for _, change := range beside {
		paths = append(paths, change.Path)
		bases[change.Path], heads[change.Path], outside[change.Path] = change.Before, change.After, change.Outside
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	onDisk, err := c.at.ReadAll(paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if outside[path] == "" {
			c.Desk.Offered[store.Name(path)] = digest(heads[path])
		}
	}
	if reworked {
		c.mergeMeanwhile(heads)
	}
	c.Hunks.Round++
	changed := false
	for _, path := range paths {
		was, now := bases[path], heads[path]
		if f := c.files[path]; f != nil {
			var clean bool
			was, clean = review.Merge(f.Base(), f.Current(), bases[path])
			// The same work on another base must not bring rejected hunks back.
			if clean && !reworked {
				now = was
			}
		}
		changed = changed || was != now
		c.edit(path, review.Agent, was, now)
		if c.files[path] == nil || c.files[path].Base() != bases[path] {
			c.drop(path)
			c.edit(path, review.Agent, bases[path], now)
		}
		c.keepOutside(path, outside[path])
		if now != onDisk[path] {
			moves = append(moves, journal.Move{Path: path, Before: onDisk[path], After: now})
		}
	}
	if !changed {
		c.Hunks.Round--
	}
	c.noteRenames(work.Renamed)
	c.noteRenames(git.Respelt(absentFrom(work.New), absentFrom(work.Old)))
	return moves, nil
}

func absentFrom(entries git.Entries) []string {
	return slices.DeleteFunc(entries.Paths(), func(path string) bool { return entries[path].ID != "" })
}

// replay makes the rejections and edits of an earlier review again, from the commit that it left.
func (c *change) replay(ctx context.Context, reviewed string) error {
	trees, err := c.readable(ctx, c.ownPaths(), reviewed)
	if err != nil {
		return err
	}
	for _, path := range c.ownPaths() {
		c.edit(path, review.Reviewer, c.files[path].Current(), trees[0][path])
	}
	return nil
}

// readable reads files of some commits as a desk has them.
func (c *change) readable(ctx context.Context, paths []string, commits ...string) (trees []git.Files, err error) {
	repo := c.at.Repo(ctx)
	filtered, err := repo.Filtered(ctx, paths)
	for i := 0; i < len(commits) && err == nil; i++ {
		var files git.Files
		files, err = repo.Readable(ctx, commits[i], paths, filtered)
		trees = append(trees, c.at.AsSeen(files))
	}
	return trees, err
}

// layOut makes a desk's folder in one move, so that half of one is never taken for deleted files.
func (c *change) layOut() error {
	aside := &checkout.Checkout{Root: c.Root + ".new", Modes: c.at.Modes}
	if err := errors.Join(os.RemoveAll(aside.Root), os.MkdirAll(aside.Root, 0o700)); err != nil {
		return err
	}
	for path, f := range c.files {
		if f.Current().Mode == review.Absent {
			continue
		}
		if err := aside.Write(path, review.Content{}, f.Current()); err != nil {
			return err
		}
	}
	return os.Rename(aside.Root, c.Root)
}

// clearDesk removes a desk's folder, likewise in one move.
func (m *Manager) clearDesk(c *change) {
	aside := c.Root + ".old"
	err := errors.Join(os.RemoveAll(aside), os.Rename(c.Root, aside), os.RemoveAll(aside))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.Log.Warn("cannot remove a desk", zap.Error(err))
	}
}
