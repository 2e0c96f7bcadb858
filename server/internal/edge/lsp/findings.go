package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/anchor"
	"lanehand/server/wire"
)

// findingSource marks the diagnostics that are an agent's findings.
const findingSource = "lanehand"

// offers is what a folder's diagnostics need from the daemon, kept in memory.
type offers struct {
	mu       sync.Mutex
	findings map[uri.URI][]ext.Finding
}

// follow reads again what an event has outdated. It runs on the folder's goroutine.
func (f *folder) follow(event wire.Event) {
	if event.Name == ext.Reset.Name || event.Name == ext.SettingsChanged.Name {
		f.readMenu()
	}
	if event.Name != ext.Reset.Name && event.Name != ext.FindingsChanged.Name {
		return
	}
	all, err := ext.FindingList.Call(f.ctx, f, ext.None{})
	if err != nil {
		return
	}
	f.offers.mu.Lock()
	defer f.offers.mu.Unlock()
	old, shown := f.offers.findings, map[string]ext.Finding{}
	f.offers.findings = map[uri.URI][]ext.Finding{}
	for file, findings := range old {
		f.offers.findings[file] = nil
		for _, finding := range findings {
			shown[finding.ID] = finding
		}
	}
	for _, finding := range all {
		below, err := filepath.Rel(f.Visit.Dir, finding.Path)
		if err != nil || !filepath.IsLocal(below) {
			continue
		}
		file := uri.File(filepath.Join(f.path, below))
		// In an open file, we know better than the disk where it is.
		if text, open := f.server.documents.text(file); open && shown[finding.ID].ID != "" {
			finding = shown[finding.ID]
		} else if open {
			finding.Line = anchor.Finding(text, finding)
		}
		f.offers.findings[file] = append(f.offers.findings[file], finding)
	}
	for file := range f.offers.findings {
		f.showFindings(file)
	}
}

// refindFindings has the findings read again if a file with some is gone. An editor opens a file that has been renamed.
func (f *folder) refindFindings() {
	f.offers.mu.Lock()
	defer f.offers.mu.Unlock()
	for file := range f.offers.findings {
		if _, err := os.Stat(file.FsPath()); err != nil {
			f.events.Add(wire.Event{Name: ext.FindingsChanged.Name, Payload: []byte("{}")})
			return
		}
	}
}

// moveFindings keeps a file's findings on their lines through one change, which has left it with this text.
func (f *folder) moveFindings(file uri.URI, change protocol.TextDocumentContentChangeEvent, text string) {
	f.offers.mu.Lock()
	defer f.offers.mu.Unlock()
	findings, moved := f.offers.findings[file], false
	for i, finding := range findings {
		edit, partial := change.(*protocol.TextDocumentContentChangePartial)
		line := uint32(finding.Line - 1)
		switch {
		case partial && (edit.Range.End.Line < line || edit.Range.End == protocol.Position{Line: line}):
			findings[i].Line += strings.Count(edit.Text, "\n") - int(edit.Range.End.Line-edit.Range.Start.Line)
		case !partial || edit.Range.Start.Line <= line && (edit.Range.Start.Line != edit.Range.End.Line || strings.Contains(edit.Text, "\n")):
			findings[i].Line = anchor.Finding(text, finding)
		}
		moved = moved || findings[i].Line != finding.Line
	}
	if moved {
		f.showFindings(file)
	}
}

// wholeLine is a column past the end of any line.
const wholeLine = 1 << 16

func (f *folder) showFindings(file uri.URI) {
	var diagnostics []protocol.Diagnostic
	for _, finding := range f.offers.findings[file] {
		line := uint32(finding.Line - 1)
		diagnostic := protocol.Diagnostic{
			Range:  protocol.Range{Start: protocol.Position{Line: line}, End: protocol.Position{Line: line, Character: wholeLine}},
			Source: protocol.NewOptional(findingSource), Code: protocol.String(finding.ID), Message: protocol.String(finding.Message),
		}
		for severity, name := range severities {
			if name == finding.Severity {
				diagnostic.Severity = severity
			}
		}
		diagnostics = append(diagnostics, diagnostic)
	}
	if f.marks.set("findings", file, diagnostics); diagnostics == nil {
		delete(f.offers.findings, file)
	}
}
