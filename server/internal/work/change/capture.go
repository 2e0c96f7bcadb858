package change

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
	"lanehand/server/realpath"
)

// always is a time before any change.
const always = 0

// manyFiles take so long to take in that readers do not wait for it.
const manyFiles = 2000

// capture takes a snapshot, and gives the session's review all that has changed since a time and is not known to be
// another's. The caller holds capturing.
func (t *Turn) capture(ctx context.Context, lastMessage string, since int64) error {
	m := t.m
	if err := m.Store.CatchUp(); err != nil {
		return err
	}
	certain := guarded(m, func() int { return len(t.Others) })
	now, err := m.Snapshots.Latest(ctx, t.at, t.Session)
	if err != nil {
		return err
	}
	hold := t.at.Hold
	if now.Fresh > manyFiles {
		hold = t.at.HoldLong
	}
	defer hold()()
	c, err1 := m.find(Ref{ID: t.Session, Source: t.source}, t.at)
	difference, err2 := m.Snapshots.Compare(ctx, t.at, t.Moment, now, since)
	others, err3 := m.Journal.Load(t.Others)
	if err := errors.Join(err1, err2, err3); err != nil {
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
	draft := c.draft()
	if err := t.skip(draft, difference); err != nil {
		return err
	}
	edits, net, late := attribute(difference, others, certain)
	if err := t.takeIn(ctx, draft, edits, now.Head); err != nil {
		return err
	}
	for path, outside := range difference.Outside {
		draft.keepOutside(path, outside)
	}
	draft.noteRenames(difference.Renamed)
	if err := t.noteUntracked(ctx, draft, since); err != nil {
		return err
	}
	if since != always && len(edits) > 0 {
		draft.annotate(lateCheck, []string{lateText(net)})
	}
	undo := planFor(draft, ext.UndoTurn, "Changes by "+t.Session+": "+draft.Title)
	undo.Turn, undo.Writes = t.Number, net
	for _, move := range net {
		undo.NoteOutside(move.Path, difference.Outside[move.Path])
	}
	summary, _ := review.Replies(lastMessage)
	if summary != "" && (len(edits) > 0 || len(draft.Summaries) == 0 && len(draft.files) > 0) {
		draft.Summaries = append(draft.Summaries, summary)
		undo.Said = []string{summary}
	}
	if (!t.ended || since != always) && now.ID == t.ID && now.Head == t.Head && len(others) == 0 {
		return m.save(ctx, "turn/capture", draft)
	}
	if err := t.advance(ctx, draft, now, undo, late); err != nil {
		return err
	}
	return t.handOn(edits)
}

// skip notes the files that a review cannot hold. What one of them was before it grew too large is set aside.
func (t *Turn) skip(draft *change, d snapshot.Difference) error {
	for path, why := range d.Skipped {
		if earlier := d.Before[path]; earlier.Mode != review.Absent {
			folder, err := checkout.SetAside(t.m.Checkouts.Main, "before-"+t.Session, git.Files{path: earlier})
			if err != nil {
				return err
			}
			why.Reason += "; what it was before is in " + folder
		}
		draft.skip(path, why)
	}
	return nil
}

// noteUntracked tells of files that have left git's index and not the disk, which no snapshot shows.
func (t *Turn) noteUntracked(ctx context.Context, draft *change, since int64) error {
	if changed, _ := snapshot.ChangedAt(filepath.Join(t.at.Git.GitDir, "index")); changed < max(t.At, since) || t.Head == "" {
		return nil
	}
	removed, err := t.at.Repo(ctx).Unindexed(ctx)
	removed = slices.DeleteFunc(removed, func(path string) bool {
		there, _ := git.Inspect(t.Root, path)
		return !there || realpath.Misspelt(t.Root, path)
	})
	draft.annotate("untracked", nil)
	if len(removed) > 0 {
		draft.annotate("untracked", []string{fmt.Sprintf("%s is staged for removal from git, and still in your files. "+
			"Finishing does not commit that; `git commit` does, and `git restore --staged` takes it back.", prompt.Listed(removed))})
	}
	return err
}

// advance stores a draft with the step that undoes the net edits, and has the turn go on from now, or end.
func (t *Turn) advance(ctx context.Context, draft *change, now snapshot.Moment, undo *journal.Plan, late []journal.Move) error {
	m, next, blobs := t.m, t.turnRecord, store.Blobs{}
	others := journal.Keyed(late, blobs)
	next.Moment, next.Others = now, others
	m.guard(func() {
		if t.ended {
			delete(m.turns, t.Session)
		}
		if t.resting {
			m.resting[t.Session] = t
		}
	})
	err := m.save(ctx, "turn/capture", draft, func(tx *store.Tx) error {
		err := tx.PutBlobs(blobs)
		if len(undo.Writes) > 0 {
			err = errors.Join(err, undo.Record(tx))
		}
		if t.ended {
			return errors.Join(err, turnRecords.Delete(tx, t.Session))
		}
		return errors.Join(err, next.store(tx))
	})
	if err == nil {
		m.guard(func() { t.Moment, t.Others = now, others })
	}
	return err
}

// handOn tells other turns that the edits were not theirs, and keeps only the snapshots that are still needed.
func (t *Turn) handOn(edits []journal.Move) error {
	m := t.m
	if !t.ended || guarded(m, func() bool { return t.resting }) {
		m.Snapshots.Restart(t.Session, t.Moment)
	} else {
		m.Snapshots.Release(t.Session)
	}
	// A terminal session takes the user's own edits for its agent's, so it cannot vouch for any to a turn of ours.
	if t.source == reviews.Terminal {
		return nil
	}
	return m.noteInTurns(t.at, t, edits...)
}

// attribute returns the agent's edits in order, and their net effect on each file. Others' changes from the index
// certain on were reported during the snapshot; those that it does not hold are returned as late.
func attribute(d snapshot.Difference, others []journal.Move, certain int) (edits, net, late []journal.Move) {
	byPath := map[string][]journal.Move{}
	for i, other := range others {
		if i >= certain && other.After != d.After[other.Path] {
			late = append(late, other)
		} else {
			byPath[other.Path] = append(byPath[other.Path], other)
		}
	}
	for _, path := range d.Paths {
		whole := journal.Move{Path: path, Before: d.Before[path], After: d.After[path]}
		own, without := []journal.Move{whole}, whole.Before
		// The usual case needs no diff.
		if len(byPath[path]) > 0 || whole.Before == whole.After {
			own, without = between(whole, byPath[path])
		}
		edits = append(edits, own...)
		if without != whole.After {
			net = append(net, journal.Move{Path: path, Before: without, After: whole.After})
		}
	}
	return edits, net, late
}

// between returns the edits of one file that lie between those of others, and the file as it would be without them.
func between(whole journal.Move, others []journal.Move) (edits []journal.Move, without review.Content) {
	at, lines, ids := whole.Before, review.Track(whole.Before), &review.Counter{}
	agent := func(to review.Content) {
		if to != at {
			edits = append(edits, journal.Move{Path: whole.Path, Before: at, After: to})
			at, lines = to, lines.Edit(review.Agent, to, ids)
		}
	}
	for _, other := range others {
		if other.After != at {
			agent(other.Before)
			at, lines = other.After, lines.Edit(review.Other, other.After, ids)
		}
	}
	agent(whole.After)
	without, _ = lines.Without()
	return edits, without
}

// takeIn adds a round of edits to a draft, and marks the files that the agent has committed itself.
func (t *Turn) takeIn(ctx context.Context, draft *change, edits []journal.Move, head string) error {
	before := git.Files{}
	for _, edit := range slices.Backward(edits) {
		before[edit.Path] = edit.Before
	}
	if len(draft.files) > 0 {
		if err := draft.dropCommitted(ctx, t.Head, before); err != nil {
			return err
		}
	}
	draft.Head = head
	if len(edits) > 0 {
		draft.Hunks.Round++
	}
	for _, edit := range edits {
		draft.edit(edit.Path, review.Agent, edit.Before, edit.After)
	}
	// Commits that were there before, or were made elsewhere, are not a verdict's to take back.
	start := t.at.Repo(ctx).BuiltOn(ctx, head, t.Head)
	if start != t.Head && len(edits) > 0 {
		draft.annotate("head", []string{fmt.Sprintf("HEAD moved to %.7s during a turn, so some hunks may come from commits. "+
			"Rejecting those changes your files, and no commit.", start)})
	}
	committed, err := t.at.Repo(ctx).Diff(ctx, start, head)
	if err != nil {
		return fmt.Errorf("cannot see what was committed during the turn: %w", err)
	}
	for path := range committed.New {
		draft.amend(path, func(f *file) {
			own := reviews.Commits{From: start, To: head}
			if f.Own != nil && start == t.Head {
				own.From = f.Own.From
			}
			f.Own = &own
		})
	}
	return nil
}
