package lsp

import (
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"lanehand/server/wire"
)

// marks merges the diagnostics of several owners, since each publication replaces all of a file's.
type marks struct {
	editor *wire.Conn

	mu    sync.Mutex
	files map[uri.URI]map[string][]protocol.Diagnostic
}

// set replaces one owner's diagnostics in a file.
func (m *marks) set(owner string, file uri.URI, diagnostics []protocol.Diagnostic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	owners := m.files[file]
	if len(diagnostics) == 0 && len(owners[owner]) == 0 {
		return
	}
	if owners == nil {
		owners = map[string][]protocol.Diagnostic{}
		m.files[file] = owners
	}
	owners[owner] = diagnostics
	all := []protocol.Diagnostic{}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		all = append(all, owners[name]...)
	}
	if len(all) == 0 {
		delete(m.files, file)
	}
	_ = m.editor.Notify(protocol.MethodTextDocumentPublishDiagnostics, encode(protocol.PublishDiagnosticsParams{URI: file, Diagnostics: all}))
}
