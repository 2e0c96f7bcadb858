package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// holdToken is the part of a script that borrowTools needs.
const holdToken = "on do-hang\nrun printf %s $LANEHAND_TOKEN > token\nhang\n"

// borrowTools leaves a session in mid-turn, and connects to our MCP server as its agent would.
func borrowTools(b *bench, p *harness.Project, api ext.Client, session string) *sdk.ClientSession {
	harness.Call(b, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: "do-hang"})
	var token []byte
	harness.Until(b, "the token", func() bool {
		token, _ = os.ReadFile(filepath.Join(p.Dir, "token"))
		return len(token) > 0
	})
	return connect(b, &sdk.StreamableClientTransport{
		Endpoint: harness.Call(b, api, ext.DaemonStatus, ext.None{}).Tools, HTTPClient: &http.Client{Transport: bearer(token)},
	})
}

func connect(b *bench, transport sdk.Transport) *sdk.ClientSession {
	client, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil)
	harness.Must(b, err)
	b.Cleanup(func() { _ = client.Close() })
	return client
}

// useTool makes a call that must succeed.
func useTool(b *bench, client *sdk.ClientSession, tool string, arguments harness.Object) {
	result, err := client.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if harness.Must(b, err); result.IsError {
		b.Fatalf("%s: %+v", tool, result.Content[0])
	}
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}
