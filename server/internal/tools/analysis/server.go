package analysis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"go.lsp.dev/uri"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

// The codes with which a server asks to be asked again.
const contentModified, serverCancelled = -32801, -32802

// server is one running language server. One goroutine initializes it, and the connection's reader notes what it says.
type server struct {
	plan
	process *proc.Piped
	conn    *wire.Conn
	// ready closes when failure is known.
	ready   chan struct{}
	failure error

	// These belong to whoever holds the slot's turn.
	folder  os.FileInfo
	stamps  map[string]stamp
	opened  map[string]string
	version int

	mu sync.Mutex
	// pulls is true when the server answers requests for diagnostics.
	pulls     bool
	published map[string]gjson.Result
	// working has the tokens of its open progress reports, and spoke is when it last reported or published.
	working map[string]bool
	spoke   time.Time
	// loaded is what it last announced, and complaint what keeps it from checking the project.
	loaded    bool
	complaint string
	// checks counts the runs of the compiler that it has begun.
	checks int
}

// start runs a server until it is stopped. The end of life frees whoever is writing to one that has ceased to read.
func start(life context.Context, p plan, files []string, log *zap.Logger) (*server, error) {
	s := &server{plan: p, ready: make(chan struct{}), opened: map[string]string{}, published: map[string]gjson.Result{}, working: map[string]bool{}}
	s.folder, _ = os.Stat(p.root)
	s.scan(files)
	var err error
	if s.process, err = proc.StartPiped(p.cmd); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", p.command[0], err)
	}
	s.conn = wire.New(struct {
		io.ReadCloser
		io.Writer
	}{s.process.Out, patient{s.process.In}}, log)
	context.AfterFunc(life, func() { _ = s.process.In.Close() })
	s.conn.Serve(s.hear)
	go func() {
		defer close(s.ready)
		s.failure = s.initialize()
	}()
	return s, nil
}

// patient gives up on a server that does not read. That ends the connection, and the next question starts another.
type patient struct{ *os.File }

func (p patient) Write(data []byte) (int, error) {
	_ = p.SetWriteDeadline(time.Now().Add(answerLimit))
	return p.File.Write(data)
}

func (s *server) initialize() error {
	ctx, cancel := context.WithTimeout(s.conn.Context(), answerLimit)
	defer cancel()
	result, err := s.call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "lanehand"}, "rootUri": address(s.root), "initializationOptions": s.options,
		"workspaceFolders": []object{{"uri": address(s.root), "name": filepath.Base(s.root)}},
		"capabilities": object{
			"experimental": object{"serverStatusNotification": true},
			"window":       object{"workDoneProgress": true},
			"workspace":    object{"configuration": true, "symbol": object{}},
			"textDocument": object{
				"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true}, "hover": object{"contentFormat": []string{"plaintext"}},
				"diagnostic": object{"dynamicRegistration": true}, "publishDiagnostics": object{"versionSupport": true},
			},
		},
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.pulls = s.pulls || result.Get("capabilities.diagnosticProvider").IsObject()
	s.mu.Unlock()
	return s.conn.Notify("initialized", object{})
}

func (s *server) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		if s.failure != nil {
			return s.failure
		}
		return s.awaitLoaded(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *server) hear(_ context.Context, m *wire.Message) (any, error) {
	params := gjson.Parse(string(m.Params))
	// A reply may have to wait behind a large file that we are sending.
	if m.IsCall {
		m.Release()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m.Method {
	case "workspace/configuration":
		sections := []any{}
		for _, item := range params.Get("items").Array() {
			sections = append(sections, s.sections[item.Get("section").Str])
		}
		return sections, nil
	case "client/registerCapability":
		s.pulls = s.pulls || params.Get(`registrations.#(method=="textDocument/diagnostic")`).Exists()
	case "textDocument/publishDiagnostics":
		s.published[pathOf(params.Get("uri"))], s.spoke = params, time.Now()
	case "experimental/serverStatus":
		s.loaded = params.Get("quiescent").Bool()
		s.complaint = complaintIn(params)
	case "$/progress":
		token := params.Get("token").Raw
		if strings.Contains(token, "flycheck") && params.Get("value.kind").Str == "begin" {
			s.checks++
		}
		if s.working[token], s.spoke = true, time.Now(); params.Get("value.kind").Str == "end" {
			delete(s.working, token)
		}
	}
	return nil, nil
}

func (s *server) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	for {
		var result wire.Raw
		err := s.conn.Call(ctx, method, params, &result)
		switch code := ext.CodeOf(err); {
		case err == nil:
			return gjson.Parse(string(result)), nil
		case s.conn.Context().Err() != nil || errors.Is(err, wire.ErrClosed):
			s.process.Stop()
			return gjson.Result{}, fmt.Errorf("%s has stopped, and is started again for the next question: %s", s.command[0], s.process.Stderr())
		case code != contentModified && code != serverCancelled && code != ext.Cancelled:
			return gjson.Result{}, fmt.Errorf("%s says: %s", s.command[0], err.Error())
		}
		if err := pause(ctx); err != nil {
			return gjson.Result{}, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *server) stop() {
	_ = s.process.In.Close()
	s.process.Stop()
	_ = s.conn.Close()
}

func address(path string) string { return uri.File(path).String() }

func document(path string) object { return object{"uri": address(path)} }

func pathOf(address gjson.Result) string {
	if parsed, err := uri.Parse(address.Str); err == nil && parsed.IsFile() {
		return parsed.FsPath()
	}
	return address.Str
}
