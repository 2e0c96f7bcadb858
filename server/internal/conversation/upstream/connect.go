package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

const (
	// StartLimit is generous, as a first start through a package runner downloads the server.
	StartLimit = 2 * time.Minute
	// maxMessage bounds one answer of a server.
	maxMessage = 64 << 20
	maxTools   = 1000
)

var identity = &sdk.Implementation{Name: "lanehand", Version: "1"}

// serve keeps one connection until it or ctx ends, and returns why. listed gets the tools, again whenever they change.
func (s Spec) serve(ctx context.Context, listed func(*sdk.ClientSession, []ext.OfferedTool)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(StartLimit, func() { cancel(fmt.Errorf("it did not answer within %s", StartLimit)) })
	defer silence.Stop()
	transport, end, err := s.transport(ctx)
	if err != nil {
		return err
	}
	// A write to a process that does not read would otherwise outlast ctx.
	defer context.AfterFunc(ctx, func() { _ = end() })()
	err = converse(ctx, transport, func(session *sdk.ClientSession, tools []ext.OfferedTool) {
		silence.Stop()
		listed(session, tools)
	})
	return cmp.Or(context.Cause(ctx), end(), err)
}

func converse(ctx context.Context, transport sdk.Transport, listed func(*sdk.ClientSession, []ext.OfferedTool)) error {
	stale := make(chan struct{}, 1)
	client := sdk.NewClient(identity, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case stale <- struct{}{}:
			default:
			}
		},
	})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	// Closing waits for calls under way, which a hanging server never ends.
	defer func() { go session.Close() }()
	gone := make(chan error, 1)
	go func() { gone <- cmp.Or(session.Wait(), errors.New("it closed the connection")) }()
	for {
		var tools []ext.OfferedTool
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return fmt.Errorf("it did not list its tools: %w", err)
			}
			if tools = append(tools, Describe(tool)); len(tools) > maxTools {
				return fmt.Errorf("it has more than %d tools", maxTools)
			}
		}
		listed(session, tools)
		select {
		case <-stale:
		case err := <-gone:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Describe gives a tool in the API's form.
func Describe(tool *sdk.Tool) ext.OfferedTool {
	schema := []byte(`{"type":"object"}`)
	if encoded, err := json.Marshal(tool.InputSchema); err == nil && tool.InputSchema != nil {
		schema = encoded
	}
	return ext.OfferedTool{Name: tool.Name, Description: tool.Description, Schema: string(schema), ReadOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint}
}

// exitGrace is how long a server whose output has ended gets to exit by itself, and so to say why.
const exitGrace = time.Second

// transport also returns a function that ends a server that we started, and gives its own failure if it had one.
func (s Spec) transport(ctx context.Context) (sdk.Transport, func() error, error) {
	if s.URL != "" {
		tokens := &lease{vault: s.vault()}
		transport, err := s.overHTTP(tokens)
		return transport, tokens.end, err
	}
	variables, err := s.expand(s.Env)
	if err != nil {
		return nil, nil, err
	}
	env := s.Inherited.Without(ext.TokenVariable)
	for name, value := range variables {
		env = env.With(name + "=" + value)
	}
	process, err := proc.StartPiped(proc.Cmd{Argv: s.Command, Dir: s.Dir, Env: env})
	if err != nil {
		return nil, nil, err
	}
	return &sdk.IOTransport{Reader: process.Out, Writer: process.In, MaxLineLength: maxMessage}, sync.OnceValue(func() error {
		grace, cancel := context.WithTimeout(ctx, exitGrace)
		defer cancel()
		err := process.Wait(grace)
		_, _ = process.In.Close(), process.Out.Close()
		if _, exited := errors.AsType[*proc.ExitError](err); exited {
			return err
		}
		return nil
	}), nil
}

func (s Spec) overHTTP(signIn auth.OAuthHandler) (sdk.Transport, error) {
	headers, err := s.expand(s.Headers)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	return &sdk.StreamableClientTransport{
		Endpoint: s.URL, OAuthHandler: signIn, MaxEventSize: maxMessage,
		HTTPClient: &http.Client{Transport: withHeaders{address, headers}},
	}, nil
}

// expand fills in $NAME from the environment, so that no secret need be in the settings.
func (s Spec) expand(values map[string]string) (expanded map[string]string, err error) {
	expanded = map[string]string{}
	for key, value := range values {
		expanded[key] = os.Expand(value, func(name string) string {
			if name == "$" {
				return name
			}
			if s.Inherited.Get(name) == "" {
				err = fmt.Errorf("%s needs the variable %s, which is not set", key, name)
			}
			return s.Inherited.Get(name)
		})
	}
	return expanded, err
}

// withHeaders adds the user's headers, and refuses to carry them or a token to wherever a redirect may lead.
type withHeaders struct {
	origin  *url.URL
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != w.origin.Scheme || request.URL.Host != w.origin.Host {
		return nil, fmt.Errorf("it redirects to %s; give that address if you trust it", request.URL.Redacted())
	}
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}
