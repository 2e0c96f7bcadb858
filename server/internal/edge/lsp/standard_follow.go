package lsp

import (
	"path/filepath"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
)

// reloadMethod asks the editor to read a file again. An editor that answers true has done so.
const reloadMethod = "lanehand/reload"

// follower brings buffers up to date with their files, which neither Neovim nor Helix does unasked. It belongs to tend.
type follower struct {
	*folder
	tell func(ext.Level, string)
	// cannotReload is set once the editor has refused reloadMethod.
	cannotReload bool
	// behind is true while a buffer has yet to report the text that it was given.
	behind bool
}

// copies are an open file's two texts.
type copies struct{ disk, editor string }

// follow updates each buffer that has no edits of its own, and returns the texts as they were.
func (f *follower) follow(written bool) map[uri.URI]copies {
	open, updates := map[uri.URI]copies{}, []func(){}
	f.saves.mu.Lock()
	f.behind = false
	for address, w := range f.saves.files {
		if written {
			w.look()
		}
		text, isOpen := f.server.documents.text(address)
		if !isOpen || w.now == nil || !utf8.ValidString(*w.now) {
			continue
		}
		open[address] = copies{*w.now, text}
		if w.agreed == nil || alike(text, *w.now) {
			continue
		}
		fresh, version := spelledLike(text, *w.now), w.version
		switch clean := text == *w.agreed || w.offered != nil && text == *w.offered; {
		case clean:
			f.behind = true
			if w.offered == nil || *w.offered != fresh {
				w.agreed, w.offered = &text, &fresh
				updates = append(updates, func() { f.update(address, version, text, fresh) })
			}
		case written && w.missed == 0 && w.caughtUp == "" && !alike(*w.agreed, *w.now):
			w.agreed = nil
			f.tell(ext.LevelWarning, filepath.Base(w.path)+" has changed on disk. Its buffer has unsaved edits, so it is left as it is.")
		}
	}
	f.saves.mu.Unlock()
	for _, update := range updates {
		update()
	}
	return open
}

// update prefers a reload, after which the editor knows that the buffer is saved.
func (f *follower) update(address uri.URI, version int32, text, fresh string) {
	var reloaded bool
	if !f.cannotReload {
		f.cannotReload = f.server.editor.Call(f.ctx, reloadMethod, map[string]string{"uri": address.String()}, &reloaded) != nil
	}
	if !reloaded {
		f.replaceText(address, version, text, fresh)
	}
}

// spelledLike leaves out of a file what an editor hides.
func spelledLike(text, file string) string {
	if !strings.HasPrefix(text, "\ufeff") {
		file = strings.TrimPrefix(file, "\ufeff")
	}
	if !strings.Contains(text, "\r") {
		file = strings.ReplaceAll(file, "\r\n", "\n")
	}
	return file
}

// seen notes when an editor's text is that of its file, and has the marks placed again.
func (v *standard) seen(w *watched, text string) {
	if !v.server.options.Views && w.now != nil && alike(text, *w.now) {
		w.agreed, w.offered = &text, nil
	}
	v.nudge()
}
