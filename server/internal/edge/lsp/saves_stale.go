package lsp

import (
	"cmp"
	"context"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/realpath"
	"lanehand/server/wire"
)

// A rejected hunk must not come back when the editor saves an older copy of its file. An unsaved copy is edited at once.
// If the editor declines, or has not reloaded a clean one, it is edited just before the save; failing that, the daemon
// mends the file after it.

// written handles the daemon's news that it has rewritten a file.
func (f *folder) written(event wire.Event) {
	write, ok := wire.As(event, ext.DocumentWritten)
	if !ok {
		return
	}
	f.saves.mu.Lock()
	defer f.saves.mu.Unlock()
	for address, w := range f.saves.files {
		if w.path != write.Path {
			continue
		}
		w.look()
		if text, _ := f.server.documents.text(address); w.now == nil || !alike(text, *w.now) {
			w.missed = cmp.Or(w.missed, write.Write)
			go f.editStale(address, w, text, *w)
		}
	}
}

func (f *folder) editStale(address uri.URI, w *watched, text string, was watched) {
	fresh, err := ext.DocumentCatchUp.Call(f.ctx, f, ext.StaleCopy{Written: ext.Written{Path: was.path, Write: was.missed}, Text: text})
	if err != nil {
		return
	}
	f.saves.mu.Lock()
	w.caughtUp = fresh.Text
	f.saves.mu.Unlock()
	if fresh.Unsaved && fresh.Text != text {
		f.replaceText(address, was.version, text, fresh.Text)
	}
}

// replaceText names the version, so that the editor refuses the edit if the user has typed meanwhile.
func (f *folder) replaceText(address uri.URI, version int32, text, fresh string) {
	change := &protocol.TextDocumentEdit{}
	change.TextDocument.URI, change.TextDocument.Version = address, &version
	for _, edit := range lineEdits(text, fresh) {
		change.Edits = append(change.Edits, &edit)
	}
	params := protocol.ApplyWorkspaceEditParams{Label: new("Lanehand review"), Edit: protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{change}}}
	_ = f.server.editor.Call(f.ctx, protocol.MethodWorkspaceApplyEdit, encode(params), nil)
}

func (s *server) willSave(ctx context.Context, m *wire.Message) (any, error) {
	params, err := decode[protocol.WillSaveTextDocumentParams](m)
	if err != nil {
		return nil, err
	}
	var in *folder
	var file *watched
	var stale ext.StaleCopy
	s.watching(params.TextDocument.URI, func(f *folder, w *watched, text string) {
		w.look()
		in, file, stale = f, w, ext.StaleCopy{Written: ext.Written{Path: w.path, Write: w.missed}, Text: text}
	})
	if stale.Write == 0 {
		return encode([]protocol.TextEdit{}), nil
	}
	m.Release()
	fresh, err := ext.DocumentCatchUp.Call(ctx, in, stale)
	if err != nil {
		return nil, err
	}
	in.saves.mu.Lock()
	defer in.saves.mu.Unlock()
	file.caughtUp = fresh.Text
	return encode(lineEdits(stale.Text, fresh.Text)), nil
}

// lineEdits replaces whole lines, so that it holds in any position encoding.
func lineEdits(from, to string) []protocol.TextEdit {
	lines := splitLines(to)
	edits := []protocol.TextEdit{}
	for _, d := range lcs.DiffLines(splitLines(from), lines) {
		edits = append(edits, protocol.TextEdit{
			Range:   protocol.Range{Start: protocol.Position{Line: uint32(d.Start)}, End: protocol.Position{Line: uint32(d.End)}},
			NewText: strings.Join(lines[d.ReplStart:d.ReplEnd], ""),
		})
	}
	return edits
}

func splitLines(text string) (lines []string) {
	for text != "" {
		end := lineLength(text)
		if strings.HasPrefix(text[end:], "\r\n") {
			end++
		}
		end = min(end+1, len(text))
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

func realPath(path string) string {
	resolved, _ := realpath.Existing(path)
	return cmp.Or(resolved, path)
}
