// Package mcp serves Lanehand's tools to agents. Each tool translates its arguments into API calls, and the results into short text.
package mcp

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

// families register the built-in tools.
var families = []func(*toolbox){reviewTools, vcsTools, testingTools, taskTools, debugTools, codeTools}

// toolbox is the tools of one caller.
type toolbox struct {
	server *sdk.Server
	api    ext.Client
}

var schemas = sdk.NewSchemaCache()

func newServer(api ext.Client, version string, more ...func(*toolbox)) *sdk.Server {
	t := &toolbox{api: api, server: emptyServer(version)}
	for _, register := range slices.Concat(families, more) {
		register(t)
	}
	return t.server
}

func emptyServer(version string) *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: "lanehand", Version: version}, &sdk.ServerOptions{
		SchemaCache: schemas, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
}

// addTool adds a tool whose arguments are the fields of In, and whose answer is text. An error is an answer too.
func addTool[In any](t *toolbox, tool *sdk.Tool, run func(ctx context.Context, api ext.Client, in In) (string, error)) {
	sdk.AddTool(t.server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		text, err := run(ctx, t.api, in)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, err
	})
}

// readOnly marks a tool that changes nothing.
var readOnly = &sdk.ToolAnnotations{ReadOnlyHint: true}

// ServeStdio serves one agent on standard input and output, until it goes away.
func ServeStdio(ctx context.Context, api ext.Client, version string) error {
	if os.Getenv(ext.TokenVariable) != "" {
		return newRelay(api, version).Run(ctx, &sdk.StdioTransport{})
	}
	return newServer(api, version).Run(ctx, &sdk.StdioTransport{})
}

// Host is the application, seen from inside the daemon.
type Host interface {
	Router() ext.Router
	Authenticate(token string) (ext.Caller, error)
}

// ServeHTTP serves the agents of sessions on a loopback listener, until that closes.
func ServeHTTP(listener net.Listener, host Host, version string) error {
	tools := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		return newRelay(bound{host.Router(), ext.CallerOf(r.Context())}, version)
	}, &sdk.StreamableHTTPOptions{Stateless: true})
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No agent sends an Origin, and every page in a browser does.
		if r.Header.Get("Origin") != "" || r.Host != listener.Addr().String() {
			http.Error(w, "this port serves only Lanehand's own agents", http.StatusForbidden)
			return
		}
		caller, err := host.Authenticate(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r.WithContext(ext.WithCaller(r.Context(), caller)))
	})}
	if err := server.Serve(listener); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// bound makes every call as one caller.
type bound struct {
	router ext.Router
	caller ext.Caller
}

func (b bound) Call(ctx context.Context, method string, params, result any) error {
	return b.router.Call(ext.WithCaller(ctx, b.caller), method, params, result)
}
