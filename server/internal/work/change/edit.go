package change

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/reviews"
)

// EditBegin says that a file is about to be changed from within its review.
// In a conversation's turn, what the agent has done so far is taken in first, so that the edit can be told from it.
func (m *Manager) EditBegin(ctx context.Context, ref Ref, edit ext.ReviewEdit) error {
	if t := m.turnOf(ref.ID); t != nil && t.source == reviews.Turns {
		if err := t.checkpoint(ctx); err != nil {
			return err
		}
	}
	return m.withChange(ctx, ref, func(c *change) error {
		refusal := m.busy(c)
		if c.Source == reviews.Turns || m.isReworked(c) {
			refusal = m.underway(ref)
		}
		_, err := c.file(edit.Path)
		if err = cmp.Or(err, refusal); err == nil {
			m.guard(func() { m.editing[ext.ReviewFileRef{ID: c.ID, Path: edit.Path}] = &edit })
		}
		return err
	})
}

// EditEnd makes hunks of what has changed since EditBegin.
func (m *Manager) EditEnd(ctx context.Context, ref Ref, path string) error {
	file := ext.ReviewFileRef{ID: ref.ID, Path: path}
	defer m.guard(func() { delete(m.editing, file) })
	return m.withStale(ctx, ref, func(c *change) error {
		if m.turnOf(ref.ID) == nil || m.editOf(file) == nil {
			_, err := m.follow(ctx, c)
			return err
		}
		// The other files are the agent's until its turn ends.
		now, err := c.at.Read(path)
		if err != nil {
			return err
		}
		draft := c.draft()
		m.see(draft, path, now)
		return m.save(ctx, "review/edit", draft)
	})
}

func (m *Manager) editOf(file ext.ReviewFileRef) *ext.ReviewEdit {
	return guarded(m, func() *ext.ReviewEdit { return m.editing[file] })
}

// see records in a draft what one of its files holds now.
func (m *Manager) see(draft *change, path string, now review.Content) {
	f := draft.files[path]
	if f == nil {
		return
	}
	was, outsider := f.Current(), m.source(draft).editor
	if now != was && m.isReworked(draft) {
		draft.noteMeanwhile(path, was)
	}
	edit := m.editOf(ext.ReviewFileRef{ID: draft.ID, Path: path})
	if edit == nil || now == was {
		draft.edit(path, outsider, was, now)
		return
	}
	if err := m.noteInTurns(draft.at, nil, journal.Move{Path: path, Before: was, After: now}); err != nil {
		m.Log.Error("cannot store an edit", zap.Error(err))
	}
	authors := map[bool]review.Author{false: review.Reviewer, true: outsider}
	// An editor's text cannot be compared with a file in another encoding.
	if now.IsText() && utf8.ValidString(now.Data) {
		for _, stage := range edit.Stages {
			next := asSaved(stage.Text, now)
			draft.edit(path, authors[stage.Outside], was, next)
			was = next
		}
	}
	draft.edit(path, authors[edit.Outside], was, now)
}

// asSaved gives an editor's text the byte order mark that it hides.
func asSaved(text string, like review.Content) review.Content {
	if strings.HasPrefix(like.Data, review.BOM) {
		text = review.BOM + text
	}
	return review.Content{Mode: like.Mode, Data: text}
}
