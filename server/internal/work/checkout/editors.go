package checkout

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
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

func (m *Manager) tellEditors(s *site, moves []move) {
	log := &m.written
	for _, mv := range moves {
		if !mv.before.IsText() {
			continue
		}
		// Numbers go on rising after a restart, since an editor may hold one from before.
		log.last = max(log.last+1, int(time.Now().UnixMilli()))
		w := write{ext.Written{Path: filepath.Join(s.Root, mv.path), Write: log.last}, mv.before, mv.after}
		log.writes, log.bytes = append(log.writes, w), log.bytes+len(w.before.Data)+len(w.after.Data)
		for log.bytes > writeLogBytes && len(log.writes) > 1 {
			log.bytes -= len(log.writes[0].before.Data) + len(log.writes[0].after.Data)
			log.writes[0], log.writes = write{}, log.writes[1:]
		}
		ext.DocumentWritten.Publish(m.Events, w.Written)
	}
}

// CatchUp carries our writes over to an editor's copy of a file.
func (m *Manager) CatchUp(_ context.Context, stale ext.StaleCopy) (ext.FreshCopy, error) {
	defer m.lock()()
	return m.written.apply(stale), nil
}

func (log *writeLog) apply(stale ext.StaleCopy) ext.FreshCopy {
	fresh := ext.FreshCopy{Text: stale.Text}
	for _, w := range log.writes {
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
	s, err := m.callersSite(ctx)
	if err != nil {
		return err
	}
	file, _ := filepath.EvalSymlinks(save.Path)
	path, err := filepath.Rel(s.Root, cmp.Or(file, save.Path))
	if err != nil || !filepath.IsLocal(path) {
		return nil //nolint:nilerr // a file elsewhere is no concern of this checkout
	}
	defer m.lookSoon(ctx, s)
	defer m.lock()()
	now, err := s.read(filepath.ToSlash(path))
	decode := func(encoded string) review.Content {
		data, invalid := base64.StdEncoding.DecodeString(encoded)
		err = errors.Join(err, invalid)
		return review.Content{Mode: cmp.Or(now.Mode, review.Regular), Data: string(data)}
	}
	saved := move{path: filepath.ToSlash(path), after: decode(save.After)}
	if save.Before != nil {
		saved.before = decode(*save.Before)
	}
	if err != nil {
		return err
	}
	if err := m.noteInTurns(s, nil, saved); err != nil || save.Missed == 0 {
		return err
	}
	fresh := m.written.apply(ext.StaleCopy{Written: ext.Written{Path: save.Path, Write: save.Missed}, Text: now.Data})
	if fresh.Text == now.Data {
		return nil
	}
	again := move{saved.path, now, review.Content{Mode: now.Mode, Data: fresh.Text}}
	return m.take(ctx, &plan{step: step{Kind: ext.UndoVerdict, Title: "Take rejected lines out of the saved " + saved.path}, site: s, files: []move{again}})
}
