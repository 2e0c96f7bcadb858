package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

const (
	// quiet is how long a server that only publishes must have been silent, and publishLimit how long it may take to begin.
	quiet        = 700 * time.Millisecond
	publishLimit = 30 * time.Second
)

var severities = map[int64]string{0: "error", 1: "error", 2: "warning", 3: "information", 4: "hint"}

// diagnostics asks where the server can be asked, since nothing says when published diagnostics are complete.
func (s *server) diagnostics(ctx context.Context, path string) (found []ext.Diagnostic, err error) {
	if err := s.open(path); err != nil {
		return nil, err
	}
	if s.diagnose != nil {
		found, err = s.diagnose(ctx, s, path)
	} else {
		var items gjson.Result
		items, err = s.settled(ctx, path)
		found = listed(items)
	}
	slices.SortStableFunc(found, func(a, b ext.Diagnostic) int { return cmp.Compare(a.Line, b.Line) })
	return found, err
}

func listed(items gjson.Result) (found []ext.Diagnostic) {
	for _, item := range items.Array() {
		found = append(found, ext.Diagnostic{
			Line: int(item.Get("range.start.line").Int()) + 1, Severity: severities[item.Get("severity").Int()],
			Source: item.Get("source").Str, Code: item.Get("code").String(), Message: item.Get("message").Str,
		})
	}
	return found
}

func (s *server) settled(ctx context.Context, path string) (gjson.Result, error) {
	reopened := false
	for began := time.Now(); ; {
		s.mu.Lock()
		pulls, idle := s.pulls, len(s.working) == 0
		last, published := s.published[path]
		silent := time.Since(s.spoke) > quiet
		s.mu.Unlock()
		version := last.Get("version")
		switch {
		case pulls || s.conn.Context().Err() != nil:
			report, err := s.call(ctx, "textDocument/diagnostic", object{"textDocument": document(path)})
			return report.Get("items"), err
		case !reopened:
			s.reopen(ctx, path)
			reopened = true
		case published && idle && silent && (version.Type != gjson.Number || int(version.Int()) == s.version):
			return last.Get("diagnostics"), nil
		case idle && silent && time.Since(began) > publishLimit:
			return gjson.Result{}, fmt.Errorf("%s published nothing for it within %s", s.command[0], publishLimit)
		}
		if err := pause(ctx); err != nil {
			return gjson.Result{}, err
		}
	}
}

// reopen makes a server publish afresh. The request between lets it first withdraw what it said of the closed file.
func (s *server) reopen(ctx context.Context, path string) {
	text := s.opened[path]
	s.close(path)
	_, _ = s.call(ctx, "$/lanehand/barrier", object{})
	s.mu.Lock()
	delete(s.published, path)
	s.mu.Unlock()
	s.give(path, text)
}

// askTSServer goes past typescript-language-server, which publishes in parts and cannot be asked.
func askTSServer(ctx context.Context, s *server, path string) (found []ext.Diagnostic, err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync", "suggestionDiagnosticsSync"} {
		reply, err := s.call(ctx, "workspace/executeCommand", object{"command": "typescript.tsserverRequest", "arguments": []any{request, object{"file": address(path)}}})
		if err != nil {
			return nil, err
		}
		if !reply.Get("body").IsArray() {
			return nil, fmt.Errorf("%s gave no diagnostics; it must be version 4.4 or later", s.command[0])
		}
		for _, item := range reply.Get("body").Array() {
			severity := item.Get("category").Str
			if severity != "error" && severity != "warning" {
				severity = "hint"
			}
			found = append(found, ext.Diagnostic{
				Line: int(item.Get("start.line").Int()), Severity: severity, Source: "typescript", Code: item.Get("code").String(), Message: item.Get("text").Str,
			})
		}
	}
	return found, nil
}
