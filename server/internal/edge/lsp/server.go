// Package lsp is the language server. It answers from memory what must be quick, and forwards the rest to the daemon of
// each workspace folder.
package lsp

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/wire"
)

// server serves one editor.
//
// Handlers run in order on the connection's reader, which owns documents and folders; one that must wait takes what it
// needs and then releases the reader. Each folder has a goroutine that relays its daemon's events.
type server struct {
	editor   *wire.Conn
	launcher daemon.Launcher
	log      *zap.Logger
	version  string

	// These are set by initialize.
	options       ext.EditorOptions
	showsProgress bool
	documents     *documents
	folders       []*folder
	// initialized closes when the editor is ready to be spoken to.
	initialized chan struct{}
	shutDown    bool
}

// Serve speaks LSP until the editor exits or goes away.
func Serve(in io.ReadCloser, out io.Writer, launcher daemon.Launcher, version string) error {
	s := &server{launcher: launcher, log: launcher.Log, version: version, initialized: make(chan struct{})}
	s.editor = wire.New(struct {
		io.ReadCloser
		io.Writer
	}{in, out}, s.log)
	s.editor.Serve(s.handle)
	<-s.editor.Context().Done()
	if cause := context.Cause(s.editor.Context()); !errors.Is(cause, io.EOF) {
		return cause
	}
	return nil
}

type handler func(s *server, ctx context.Context, m *wire.Message) (any, error)

var handlers = map[string]handler{
	protocol.MethodInitialize:                         typed((*server).initialize),
	protocol.MethodInitialized:                        (*server).ready,
	protocol.MethodShutdown:                           (*server).shutdown,
	protocol.MethodWorkspaceDidChangeWorkspaceFolders: notice((*server).changeFolders),
	protocol.MethodTextDocumentDidOpen:                notice((*server).didOpen),
	protocol.MethodTextDocumentDidChange:              notice((*server).didChange),
	protocol.MethodTextDocumentWillSaveWaitUntil:      (*server).willSave,
	protocol.MethodTextDocumentDidSave:                notice((*server).didSave),
	protocol.MethodTextDocumentDidClose:               notice((*server).didClose),
	protocol.MethodTextDocumentCodeAction:             fewDiagnostics(typed((*server).codeActions)),
	protocol.MethodWorkspaceExecuteCommand:            (*server).executeCommand,
	protocol.MethodWindowWorkDoneProgressCancel:       notice((*server).cancelProgress),
}

func (s *server) handle(ctx context.Context, m *wire.Message) (any, error) {
	switch known := handlers[m.Method]; {
	case m.Method == protocol.MethodExit:
		return nil, s.editor.Close()
	case s.documents == nil && m.Method != protocol.MethodInitialize:
		return nil, ext.Errorf(ext.ErrorCode(jsonrpc2.ServerNotInitialized), "%s came before initialize", m.Method)
	case s.shutDown && m.IsCall:
		return nil, ext.Errorf(ext.ErrorCode(jsonrpc2.InvalidRequest), "%s came after shutdown", m.Method)
	case known != nil:
		return known(s, ctx, m)
	case !m.IsCall:
		return nil, nil
	case strings.HasPrefix(m.Method, "lanehand/"):
		return s.forward(ctx, m)
	default:
		return nil, ext.Errorf(ext.UnknownMethod, "there is no method %s", m.Method)
	}
}

// typed adapts a handler that answers at once.
func typed[P, R any](handle func(*server, *P) (R, error)) handler {
	return func(s *server, _ context.Context, m *wire.Message) (any, error) {
		params, err := decode[P](m)
		if err != nil {
			return nil, err
		}
		result, err := handle(s, params)
		if err != nil {
			return nil, err
		}
		return encode(result), nil
	}
}

func notice[P any](handle func(*server, *P)) handler {
	return typed(func(s *server, params *P) (any, error) {
		handle(s, params)
		return nil, nil
	})
}

// decode copies first, since the library's strings may point into the bytes, and the reader reuses those.
func decode[P any](m *wire.Message) (*P, error) {
	params := new(P)
	if err := protocol.Unmarshal(slices.Clone(m.Params), params); err != nil {
		return nil, ext.Errorf(ext.Invalid, "bad parameters for %s: %v", m.Method, err)
	}
	return params, nil
}

// encode is for the library's own types, which another encoder would corrupt.
func encode(value any) wire.Raw {
	encoded, err := protocol.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (s *server) initialize(params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	if s.documents != nil {
		return nil, ext.Errorf(ext.ErrorCode(jsonrpc2.InvalidRequest), "the server is already initialized")
	}
	// Editors send null or [] for no options.
	if params.InitializationOptions.Kind() == '{' {
		if err := ext.Unmarshal(params.InitializationOptions, &s.options); err != nil {
			return nil, ext.Errorf(ext.Invalid, "bad initializationOptions: %v", err)
		}
	}
	encoding := protocol.PositionEncodingKindUTF16
	if general := params.Capabilities.General; general != nil && slices.Contains(general.PositionEncodings, protocol.PositionEncodingKindUTF8) {
		encoding = protocol.PositionEncodingKindUTF8
	}
	s.documents = &documents{encoding: encoding}
	window := params.Capabilities.Window
	s.showsProgress = window != nil && window.WorkDoneProgress != nil && *window.WorkDoneProgress
	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // all that some editors send
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	for _, f := range folders {
		s.addFolder(f.URI)
	}
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "lanehand", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), WillSaveWaitUntil: new(true), Save: protocol.Boolean(true),
			},
			CodeActionProvider:     &protocol.CodeActionOptions{CodeActionKinds: actionKinds},
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: []string{ext.ActionCommand, editorCommand}},
			Workspace: &protocol.WorkspaceOptions{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
			},
		},
	}, nil
}

func (s *server) ready(context.Context, *wire.Message) (any, error) {
	select {
	case <-s.initialized:
	default:
		close(s.initialized)
	}
	return nil, nil
}

func (s *server) shutdown(context.Context, *wire.Message) (any, error) {
	for _, f := range s.folders {
		f.cancel()
	}
	s.shutDown, s.folders = true, nil
	return nil, nil
}
