package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// capture takes a snapshot, and gives the session's change all that differs from the base and is not known to be another's.
func (t *Turn) capture(ctx context.Context, lastMessage string) error {
	m, s := t.m, t.site
	if err := m.Store.CatchUp(); err != nil {
		return err
	}
	m.mu.Lock()
	certain := len(t.Others)
	m.mu.Unlock()
	now, err := s.observe(ctx, s.camera.Take, headPin(t.Session))
	if err != nil {
		return err
	}
	defer m.lock()()
	c, err := m.find(ctx, t.Session)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
	draft := c.draft()
	found, err := t.compare(ctx, now, draft)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
	edits, net, late := found.attribute(certain)
	if err := t.takeIn(ctx, draft, edits, now.head); err != nil {
		return err
	}
	draft.noteRenames(found.renamed)
	if summary, _ := review.Replies(lastMessage); summary != "" && (len(edits) > 0 || len(draft.Summaries) == 0 && len(draft.files) > 0) {
		draft.Summaries = append(draft.Summaries, summary)
	}
	if !t.ended && now.Commit == t.Base && len(t.Others) == 0 && now.head == t.Head {
		return m.save(ctx, "turn/capture", draft)
	}
	next := &Turn{turnRecord: t.turnRecord}
	next.rebase(now)
	if t.ended {
		delete(m.turns, t.Session)
	}
	err = m.save(ctx, "turn/capture", draft, func(tx *store.Tx) (err error) {
		if next.Others, err = storeMoves(tx, late); err == nil && len(net) > 0 {
			undo := plan{step: step{Kind: ext.UndoTurn, Title: "Changes by " + t.Session + ": " + draft.Title, Turn: t.Number}, site: s, draft: draft, files: net}
			err = undo.record(tx)
		}
		if t.ended {
			return errors.Join(err, turnRecords.Delete(tx, t.Session))
		}
		return errors.Join(err, next.store(tx))
	})
	if err != nil {
		return err
	}
	t.rebase(now)
	t.Others = next.Others
	return t.handOn(ctx, draft, edits)
}

// handOn tells terminal sessions that the edits were not theirs, and pins only what is still needed.
func (t *Turn) handOn(ctx context.Context, c *change, edits []move) (err error) {
	if !t.Watched {
		err = t.m.noteInTurns(t.site, t, edits...)
	}
	switch {
	case !t.ended:
		return errors.Join(err, t.site.repo(ctx).Pin(ctx, map[string]string{basePin(t.Session): t.Base}))
	case len(c.files) == 0:
		return errors.Join(err, t.m.unpin(ctx, c))
	}
	return err
}

// findings are the files of a turn at its start and end, and what others did to them in between.
type findings struct {
	paths         []string
	before, after git.Files
	others        []move
	renamed       map[string]string
}

func (t *Turn) compare(ctx context.Context, now sight, draft *change) (found findings, err error) {
	s, repo := t.site, t.site.repo(ctx)
	difference, err := repo.Diff(ctx, t.Base, now.Commit)
	if err != nil {
		return found, err
	}
	if found.others, err = t.m.loadMoves(t.Others); err != nil {
		return found, err
	}
	for path, why := range now.SkippedSince(t.Skipped) {
		draft.skip(path, why)
	}
	for _, path := range difference.Paths() {
		if _, renamed := difference.Renamed[path]; difference.Old[path].ID == "" && !renamed && t.predates(path) {
			draft.skip(path, git.Skip{Reason: "was there before the turn, though ignored or left out"})
		} else if difference.New[path].ID != "" || !isFile(filepath.Join(s.Root, path)) || git.Obstacle(s.Root, path) != "" {
			found.paths = append(found.paths, path)
		}
	}
	found.renamed = difference.Renamed
	if found.before, err = repo.ReadTree(ctx, t.Base, found.paths); err != nil {
		return found, err
	}
	found.after, err = repo.ReadTree(ctx, now.Commit, found.paths)
	found.before, found.after = s.asSeen(found.before), s.asSeen(found.after)
	return found, err
}

// predates reports whether a file that is new to the snapshots was on disk before, so that rejecting must not delete it.
func (t *Turn) predates(path string) bool {
	at, err := changedAt(filepath.Join(t.Root, path))
	_, skipped := t.Skipped[path]
	return skipped || err == nil && at < t.Since
}

// isFile finds one that has left the snapshots, as by growing too large, but not the disk.
func isFile(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeSymlink != 0)
}

// attribute returns the agent's edits in order, and their net effect on each file. Others' changes from the index
// certain on were reported during the snapshot; those that it does not hold are returned as late.
func (f findings) attribute(certain int) (edits, net, late []move) {
	byPath := map[string][]move{}
	for i, other := range f.others {
		if i >= certain && other.after != f.after[other.path] {
			late = append(late, other)
		} else {
			byPath[other.path] = append(byPath[other.path], other)
		}
	}
	for _, path := range f.paths {
		if whole := (move{path, f.before[path], f.after[path]}); len(byPath[path]) == 0 && whole.before != whole.after {
			edits, net = append(edits, whole), append(net, whole) // the usual case needs no diff
			continue
		}
		at, lines, ids := f.before[path], review.Track(f.before[path]), &review.Counter{}
		agent := func(to review.Content) {
			if to != at {
				edits, lines, at = append(edits, move{path, at, to}), lines.Edit(review.Agent, to, ids), to
			}
		}
		for _, other := range byPath[path] {
			if other.after != at {
				agent(other.before)
				lines, at = lines.Edit(review.Other, other.after, ids), other.after
			}
		}
		agent(f.after[path])
		if without, _ := lines.Without(); without != at {
			net = append(net, move{path, without, at})
		}
	}
	return edits, net, late
}

// takeIn adds a round of edits to a draft, and marks the files that the agent has committed itself.
func (t *Turn) takeIn(ctx context.Context, draft *change, edits []move, head string) error {
	before := git.Files{}
	for _, edit := range slices.Backward(edits) {
		before[edit.path] = edit.before
	}
	if len(draft.files) > 0 {
		if err := draft.dropCommitted(ctx, t.Head, before); err != nil {
			return err
		}
	}
	if draft.Head = head; len(edits) > 0 {
		draft.Hunks.Round++
	}
	for _, edit := range edits {
		draft.edit(edit.path, review.Agent, edit.before, edit.after)
	}
	// Commits that were there before, or were made elsewhere, are not a verdict's to take back.
	start := t.site.repo(ctx).BuiltOn(ctx, head, t.Head)
	if start != t.Head && len(edits) > 0 {
		draft.annotate("head", []string{fmt.Sprintf("HEAD moved to %.7s during a turn, so some hunks may come from commits. Rejecting those changes your files, and no commit.", start)})
	}
	committed, err := t.site.repo(ctx).Diff(ctx, start, head)
	if err != nil {
		return fmt.Errorf("cannot see what was committed during the turn: %w", err)
	}
	for path := range committed.New {
		draft.amend(path, func(f *file) {
			own := commitRange{start, head}
			if f.Own != nil && start == t.Head {
				own.From = f.Own.From
			}
			f.Own = &own
		})
	}
	return nil
}

// unpin lets git collect the snapshots of a change that has nothing left to review.
func (m *Manager) unpin(ctx context.Context, c *change) error {
	if m.turns[c.ID] != nil || c.AdHoc {
		return nil
	}
	return c.site.repo(ctx).Pin(ctx, map[string]string{basePin(c.ID): "", headPin(c.ID): ""})
}
