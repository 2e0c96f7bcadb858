// Package mcp serves Lanehand's tools to agents. Each tool translates its arguments into API calls, and the results into short text.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

// newServer serves an agent that was started elsewhere, whose own client approves each call.
func newServer(api ext.Client, version string) *sdk.Server {
	server := emptyServer(version)
	for _, tool := range newToolbox(workerTools...) {
		sdk.AddTool(server, tool.Tool, func(ctx context.Context, call *sdk.CallToolRequest, _ map[string]any) (*sdk.CallToolResult, any, error) {
			return answer(tool.run(ctx, api, []byte(arguments(call.Params)))), nil, nil
		})
	}
	return server
}

// instructions are all that a model sees of our tools while its agent keeps those behind a search.
const instructions = "This project's tools: test_* run only the tests that a change affects, code_* answer from language servers, " +
	"and debug_* drive a debugger."

func emptyServer(version string) *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: "lanehand", Version: version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		Instructions: instructions,
	})
}

// arguments gives an empty object for none, which some clients send as null.
func arguments(call *sdk.CallToolParamsRaw) string {
	if input := string(call.Arguments); input != "" && input != "null" {
		return input
	}
	return "{}"
}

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
		return newRelay(bound{host.Router(), ext.CallerOf(r.Context()), r.Context()}, version)
	}, &sdk.StreamableHTTPOptions{Stateless: true})
	var open calls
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
		wanted, done := open.follow(r)
		defer done()
		tools.ServeHTTP(w, r.WithContext(ext.WithCaller(wanted, caller)))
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
	// wanted ends when the agent no longer waits for the answer.
	wanted context.Context
}

// Call turns a panic into the failure of one call, since the SDK's goroutine would take the daemon with it.
func (b bound) Call(ctx context.Context, method string, params, result any) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s hit a bug in Lanehand: %v", method, cause)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.wanted, cancel)()
	return b.router.Call(ext.WithCaller(ctx, b.caller), method, params, result)
}
