package harness

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"go.lsp.dev/uri"
	"go.uber.org/zap"

	"lanehand/server/proc"
	"lanehand/server/wire"
)

// Object is a JSON object, for LSP messages written as an editor would send them.
type Object = map[string]any

// Editor is an LSP client of a real server process. It is also an ext.Client.
type Editor struct {
	*wire.Conn
	// Input takes bytes that are no message. Quit closes it, and waits for the server to exit.
	Input   io.Writer
	Quit    func()
	PID     int
	project *Project
	// Capabilities are the server's, once it is initialized.
	Capabilities gjson.Result

	mu      sync.Mutex
	heard   []wire.Event
	replies map[string]func(params gjson.Result) any
}

// StartEditor starts a language server without initializing it.
func (p *Project) StartEditor(argv ...string) *Editor {
	p.T.Helper()
	// Not through StartPiped, whose keeper would end the daemon along with the editor.
	e := &Editor{project: p, replies: map[string]func(gjson.Result) any{}}
	serverIn, toServer := pipe(p.T)
	fromServer, serverOut := pipe(p.T)
	cmd := p.Cmd(argv...)
	cmd.Stdin, cmd.Stdout = serverIn, serverOut
	pid, ended, err := proc.Detach(cmd)
	Must(p.T, err)
	_, _ = serverIn.Close(), serverOut.Close()
	e.PID, e.Input = pid, toServer
	e.Conn = wire.New(struct {
		io.Reader
		io.WriteCloser
	}{fromServer, toServer}, zap.NewNop())
	e.Serve(e.hear)
	e.Quit = sync.OnceFunc(func() {
		_ = e.Close()
		<-ended //nolint:errcheck // how the server ends is for a test to ask
		_ = fromServer.Close()
	})
	p.T.Cleanup(e.Quit)
	return e
}

// Editor starts `lanehand lsp` on the repository, as a client with views of its own, which gets the lanehand/* events.
func (p *Project) Editor() *Editor {
	p.T.Helper()
	e := p.StartEditor("lanehand", "lsp")
	e.Initialize(Object{"initializationOptions": Object{"views": true}})
	return e
}

// Initialize opens the repository as the one workspace folder, unless params says otherwise.
func (e *Editor) Initialize(params Object) {
	e.project.T.Helper()
	all := Object{"processId": nil, "rootUri": nil, "capabilities": Object{}, "workspaceFolders": []Object{{"uri": e.URI("."), "name": "project"}}}
	for name, value := range params {
		all[name] = value
	}
	e.Capabilities = e.Request("initialize", all).Get("capabilities")
	e.Tell("initialized", Object{})
}

// URI names a file by its path from the repository.
func (e *Editor) URI(name string) string {
	return uri.File(filepath.Join(e.project.Dir, name)).String()
}

// Open opens a file with its text on disk.
func (e *Editor) Open(name, language string) {
	e.Tell("textDocument/didOpen", Object{"textDocument": Object{"uri": e.URI(name), "languageId": language, "version": 1, "text": e.project.Read(name)}})
}

// Request makes a request that must succeed.
func (e *Editor) Request(method string, params any) gjson.Result {
	e.project.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var result wire.Raw
	if err := e.Call(ctx, method, params, &result); err != nil {
		e.project.T.Fatalf("%s: %v", method, err)
	}
	return gjson.ParseBytes(result)
}

// Tell sends a notification.
func (e *Editor) Tell(method string, params any) {
	e.project.T.Helper()
	Must(e.project.T, e.Notify(method, params))
}

// Reply sets the answer to one of the server's requests. Any other gets null.
func (e *Editor) Reply(method string, reply func(params gjson.Result) any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.replies[method] = reply
}

// Await returns the first message from the server, of those not yet awaited, with this method and a true gjson condition
// such as `state=="idle"`. An empty condition takes any.
func (e *Editor) Await(method, condition string) (params gjson.Result) {
	e.project.T.Helper()
	Until(e.project.T, method+" "+condition, func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		at := slices.IndexFunc(e.heard, func(event wire.Event) bool {
			return event.Name == method && (condition == "" || gjson.Get("["+string(event.Payload)+"]", "#("+condition+")").Exists())
		})
		if at >= 0 {
			params, e.heard = gjson.ParseBytes(e.heard[at].Payload), slices.Delete(e.heard, at, at+1)
		}
		return at >= 0
	})
	return params
}

// Heard takes all the messages that have come and were not awaited.
func (e *Editor) Heard() (events []wire.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	events, e.heard = e.heard, nil
	return events
}

func (e *Editor) hear(_ context.Context, m *wire.Message) (any, error) {
	e.mu.Lock()
	e.heard = append(e.heard, wire.Event{Name: m.Method, Payload: slices.Clone(m.Params)})
	reply := e.replies[m.Method]
	e.mu.Unlock()
	if reply == nil {
		return nil, nil
	}
	m.Release()
	return reply(gjson.ParseBytes(m.Params)), nil
}

// Range is an LSP range.
func Range(startLine, startCharacter, endLine, endCharacter int) Object {
	return Object{"start": Object{"line": startLine, "character": startCharacter}, "end": Object{"line": endLine, "character": endCharacter}}
}

func pipe(t T) (r, w *os.File) {
	r, w, err := os.Pipe()
	Must(t, err)
	return r, w
}
