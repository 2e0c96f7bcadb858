package change

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/realpath"
)

// writeLog remembers our latest writes to text files, for editors that still hold a copy from before.
type writeLog struct {
	writes      []write
	last, bytes int
}

type write struct {
	ext.Written
	before, after review.Content
}

const writeLogBytes = 32 << 20

func (m *Manager) tellEditors(at *checkout.Checkout, moves []journal.Move) {
	m.mu.Lock()
	defer m.mu.Unlock()
	log := &m.written
	for _, mv := range moves {
		if !mv.Before.IsText() {
			continue
		}
		// Numbers go on rising after a restart, since an editor may hold one from before.
		log.last = max(log.last+1, int(time.Now().UnixMilli()))
		w := write{ext.Written{Path: filepath.Join(at.Root, mv.Path), Write: log.last}, mv.Before, mv.After}
		log.writes = append(log.writes, w)
		log.bytes += len(w.before.Data) + len(w.after.Data)
		for log.bytes > writeLogBytes && len(log.writes) > 1 {
			log.bytes -= len(log.writes[0].before.Data) + len(log.writes[0].after.Data)
			log.writes[0] = write{} // or its contents would stay in memory
			log.writes = log.writes[1:]
		}
		ext.DocumentWritten.Publish(m.Events, w.Written)
	}
}

// CatchUp carries our writes over to an editor's copy of a file.
func (m *Manager) CatchUp(_ context.Context, stale ext.StaleCopy) (ext.FreshCopy, error) {
	return m.catchUp(stale), nil
}

func (m *Manager) catchUp(stale ext.StaleCopy) ext.FreshCopy {
	fresh := ext.FreshCopy{Text: stale.Text}
	for _, w := range guarded(m, func() []write { return slices.Clone(m.written.writes) }) {
		if w.Path != stale.Path || w.Write < stale.Write {
			continue
		}
		copied := review.Content{Mode: review.Regular, Data: fresh.Text}
		before, after := asInEditor(w.before, fresh.Text), asInEditor(w.after, fresh.Text)
		// Saving the untouched copy of a deleted file can only be meant to bring it back.
		if copied == after || copied == before && after.Mode == review.Absent {
			continue
		}
		caughtUp, _ := review.Revert(after, before, copied)
		fresh = ext.FreshCopy{Text: caughtUp.Data, Unsaved: fresh.Unsaved || copied != before}
	}
	return fresh
}

// asInEditor spells a file as an editor that holds text does: editors hide a byte order mark, and make line ends all alike.
func asInEditor(file review.Content, text string) review.Content {
	if !file.IsText() {
		return review.Content{}
	}
	data := file.Data
	if !strings.HasPrefix(text, review.BOM) {
		data = strings.TrimPrefix(data, review.BOM)
	}
	if crlf := strings.Count(text, "\r\n"); crlf == 0 {
		data = strings.ReplaceAll(data, "\r\n", "\n")
	} else if crlf == strings.Count(text, "\n") {
		data = strings.ReplaceAll(strings.ReplaceAll(data, "\r\n", "\n"), "\n", "\r\n")
	}
	return review.Content{Mode: review.Regular, Data: data}
}

// Saved records that a change to a file was the user's, and puts back any write of ours that it overwrote.
func (m *Manager) Saved(ctx context.Context, save ext.Save) error {
	at, err := m.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return err
	}
	file, _ := realpath.Existing(save.Path)
	path, err := filepath.Rel(at.Root, cmp.Or(file, save.Path))
	if err != nil || !filepath.IsLocal(path) {
		return nil //nolint:nilerr // a file elsewhere is no concern of this checkout
	}
	defer m.lookSoon(ctx, at)
	defer at.Hold()()
	now, err := at.Read(filepath.ToSlash(path))
	decode := func(encoded string) review.Content {
		data, invalid := base64.StdEncoding.DecodeString(encoded)
		err = errors.Join(err, invalid)
		return review.Content{Mode: cmp.Or(now.Mode, review.Regular), Data: string(data)}
	}
	saved := journal.Move{Path: filepath.ToSlash(path), After: decode(save.After)}
	if save.Before != nil {
		saved.Before = decode(*save.Before)
	}
	if err != nil {
		return err
	}
	if err := m.noteInTurns(at, nil, saved); err != nil || save.Missed == 0 {
		return err
	}
	fresh := m.catchUp(ext.StaleCopy{Written: ext.Written{Path: save.Path, Write: save.Missed}, Text: now.Data})
	if fresh.Text == now.Data {
		return nil
	}
	p := &journal.Plan{Checkout: at}
	p.Kind, p.Title = ext.UndoVerdict, "Take rejected lines out of the saved "+saved.Path
	p.Writes = []journal.Move{{Path: saved.Path, Before: now, After: review.Content{Mode: now.Mode, Data: fresh.Text}}}
	return m.take(ctx, p)
}
