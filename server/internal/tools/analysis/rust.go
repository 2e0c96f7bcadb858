package analysis

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

var rust = language{
	name: "rust", command: []string{"rust-analyzer"}, install: "rustup component add rust-analyzer rust-src",
	ids: map[string]string{".rs": "rust"}, manifests: []string{"Cargo.toml", "Cargo.lock"},
	restarts: true, announces: true, diagnose: askCargo, adapt: adaptRust,
}

// adaptRust keeps the server's builds out of the checkout. Cargo runs the project's own programs even to describe it,
// so with no sandbox the user must have asked for this server.
func adaptRust(_ context.Context, place Place, p *plan) error {
	_, asked := place.Settings.Servers[p.name]
	if !place.Sandboxed() && !asked {
		return ext.Errorf(ext.NeedsSetup, "rust-analyzer runs the project's build scripts, and there is no sandbox here; "+
			`to allow that, the user can set command = ["rust-analyzer"] under [servers.rust]`)
	}
	var target any = true
	if place.Sandboxed() {
		target = filepath.Join(place.TempDir(), "rust-analyzer")
	}
	symbols := object{"symbol": object{"search": object{"kind": "all_symbols"}}}
	p.options = merged(object{"cargo": object{"targetDir": target}, "workspace": symbols}, p.options)
	p.sections = object{"rust-analyzer": p.options}
	return nil
}

// askCargo has the server run "cargo check", since its own analysis misses most errors.
func askCargo(ctx context.Context, s *server, path string) ([]ext.Diagnostic, error) {
	s.mu.Lock()
	s.spoke = time.Now()
	before := s.checks
	s.mu.Unlock()
	if err := s.conn.Notify("rust-analyzer/runFlycheck", object{"textDocument": nil}); err != nil {
		return nil, err
	}
	for {
		s.mu.Lock()
		done := (s.checks > before || s.complaint != "") && len(s.working) == 0 && time.Since(s.spoke) > quiet
		published, complaint := s.published[path], s.complaint
		s.mu.Unlock()
		switch {
		case s.conn.Context().Err() != nil:
			return nil, errors.New("rust-analyzer has ended")
		case done && complaint != "":
			return nil, errors.New(complaint)
		case done:
			return listed(published.Get("diagnostics")), nil
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// complaintIn returns what in the server's status means that no errors can be found. Lesser warnings are usual.
func complaintIn(status gjson.Result) string {
	message := status.Get("message").Str
	if at := strings.Index(message, "cargo check failed"); at >= 0 {
		return cut(message[at:], 500)
	}
	if status.Get("health").Str == "error" {
		return cut(message, 500)
	}
	return ""
}

// awaitLoaded waits for a server that announces when it has read the project. Until then its answers are empty.
func (s *server) awaitLoaded(ctx context.Context) error {
	for {
		s.mu.Lock()
		loaded := s.loaded
		s.mu.Unlock()
		if loaded || !s.announces {
			return nil
		}
		if s.conn.Context().Err() != nil {
			return fmt.Errorf("%s ended as it read the project: %s", s.command[0], s.process.Stderr())
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
