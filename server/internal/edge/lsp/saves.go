package lsp

import (
	"bytes"
	"context"
	"encoding/base64"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
)

// saves follows the open files of one folder on disk, so that the daemon can be told exactly what each save changed.
type saves struct {
	mu    sync.Mutex
	files map[uri.URI]*watched
	// reported closes when the daemon has heard of every save so far.
	reported chan struct{}
}

// watched is an open file.
type watched struct {
	// path is as the daemon spells it.
	path    string
	version int32
	// now is the file as it was last seen, and before the version that was seen before that. Nil is no file.
	now, before *string
	seen        os.FileInfo
	// missed is the first of the daemon's writes that the editor's text lacks, and caughtUp that text once it has them.
	missed   int
	caughtUp string
	// agreed is the editor's text when it last matched the file, and offered the one that it has been asked to take since.
	agreed, offered *string
}

// maxWatchedBytes is the size of the largest file that a snapshot holds.
const maxWatchedBytes = 32 << 20

// look reads the file if it has changed. Doing so at each keystroke means that what an agent wrote, and the editor
// then reloaded, is not counted as part of the next save.
func (w *watched) look() {
	info, _ := os.Stat(w.path)
	if info == nil && w.seen == nil || info != nil && w.seen != nil && info.Size() == w.seen.Size() && info.ModTime().Equal(w.seen.ModTime()) {
		return
	}
	w.read(info)
}

func (w *watched) read(info os.FileInfo) {
	w.before, w.now, w.seen = w.now, nil, info
	if info == nil || !info.Mode().IsRegular() || info.Size() > maxWatchedBytes {
		return
	}
	if data, err := os.ReadFile(w.path); err == nil {
		w.now = new(string(data))
	}
}

// watching runs work on an open file, with its text in the editor.
func (s *server) watching(address uri.URI, work func(f *folder, w *watched, text string)) {
	f := s.folderOf(address)
	text, open := s.documents.text(address)
	if f == nil || !open {
		return
	}
	f.saves.mu.Lock()
	defer f.saves.mu.Unlock()
	if f.saves.files[address] == nil {
		f.saves.files[address] = &watched{path: realPath(f.resolve(address))}
	}
	work(f, f.saves.files[address], text)
}

// edited is called when a file has been opened or changed in the editor.
func (s *server) edited(address uri.URI, version int32) {
	s.watching(address, func(f *folder, w *watched, text string) {
		w.look()
		f.standard.seen(w, text)
		if w.version = version; w.missed != 0 && (text == w.caughtUp || w.now != nil && alike(text, *w.now)) {
			w.missed, w.caughtUp = 0, ""
		}
	})
}

func (s *server) closed(address uri.URI) {
	s.watching(address, func(f *folder, _ *watched, _ string) { delete(f.saves.files, address) })
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	if strings.HasSuffix(params.TextDocument.URI.String(), "lanehand/config.toml") {
		for _, f := range s.folders {
			go f.readMenu()
		}
	}
	s.watching(params.TextDocument.URI, func(f *folder, w *watched, text string) {
		// We may have read the saved file already, when the last keystroke reached us late.
		w.look()
		if data, err := os.ReadFile(w.path); w.now == nil || err != nil {
			return
		} else if !bytes.Equal(data, []byte(*w.now)) {
			w.read(w.seen)
		}
		after := *w.now
		if utf8.ValidString(after) && !alike(text, after) {
			after = text // Someone has written to the file since the save.
		}
		save := ext.Save{Path: w.path, After: base64.StdEncoding.EncodeToString([]byte(after)), Missed: w.missed}
		if w.before != nil {
			save.Before = new(base64.StdEncoding.EncodeToString([]byte(*w.before)))
		}
		w.before, w.missed = w.now, 0
		f.report(save)
		f.standard.seen(w, text)
		f.standard.refresh()
	})
}

// alike ignores what editors add or hide when they save.
func alike(text, file string) bool {
	bare := func(s string) string {
		return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(s, "\ufeff"), "\r", ""), "\n")
	}
	return bare(text) == bare(file)
}

// report tells the daemon of a save, after those before it, without holding up the editor's messages.
func (f *folder) report(save ext.Save) {
	earlier, done := f.saves.reported, make(chan struct{})
	f.saves.reported = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		if _, err := ext.DocumentSaved.Call(f.ctx, f, save); err != nil && f.ctx.Err() == nil {
			f.standard.say(ext.Notice{Level: ext.LevelWarning, Text: "Lanehand could not note the save of " + save.Path + ": " + err.Error()})
		}
	}()
}

// awaitSaves keeps a request from overtaking the saves that the editor made before it.
func (f *folder) awaitSaves(ctx context.Context) {
	f.saves.mu.Lock()
	reported := f.saves.reported
	f.saves.mu.Unlock()
	if reported != nil {
		select {
		case <-reported:
		case <-ctx.Done():
		}
	}
}
