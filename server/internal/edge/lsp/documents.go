package lsp

import (
	"strings"
	"sync"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// documents holds the text of the files that the editor has open.
type documents struct {
	encoding protocol.PositionEncodingKind
	// texts has a string for each uri.URI.
	texts sync.Map
}

func (s *server) didOpen(params *protocol.DidOpenTextDocumentParams) {
	if f := s.folderOf(params.TextDocument.URI); f != nil {
		s.documents.texts.Store(params.TextDocument.URI, params.TextDocument.Text)
		f.refindFindings()
		s.edited(params.TextDocument.URI, params.TextDocument.Version)
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	s.closed(params.TextDocument.URI)
	s.documents.texts.Delete(params.TextDocument.URI)
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) {
	text, open := s.documents.text(params.TextDocument.URI)
	if !open {
		return
	}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			text = change.Text
		case *protocol.TextDocumentContentChangePartial:
			start := s.documents.offset(text, change.Range.Start)
			text = text[:start] + change.Text + text[max(start, s.documents.offset(text, change.Range.End)):]
		}
		if f := s.folderOf(params.TextDocument.URI); f != nil {
			f.moveFindings(params.TextDocument.URI, change, text)
		}
	}
	s.documents.texts.Store(params.TextDocument.URI, text)
	s.edited(params.TextDocument.URI, params.TextDocument.Version)
}

func (d *documents) text(address uri.URI) (text string, open bool) {
	stored, _ := d.texts.Load(address)
	text, open = stored.(string)
	return text, open
}

// offset finds a position in text. One past the end of its line, or of the text, means that end.
func (d *documents) offset(text string, position protocol.Position) int {
	start := 0
	for range position.Line {
		end := start + lineLength(text[start:])
		if end == len(text) {
			return end
		}
		if start = end + 1; strings.HasPrefix(text[end:], "\r\n") {
			start++
		}
	}
	line, units := text[start:start+lineLength(text[start:])], 0
	for at, r := range line {
		if d.encoding == protocol.PositionEncodingKindUTF8 {
			units = at
		}
		if units >= int(position.Character) {
			return start + at
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

// lineLength is the length of the first line, which any of LF, CRLF and CR ends.
func lineLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c <= '\r' && (c == '\n' || c == '\r') {
			return i
		}
	}
	return len(text)
}
