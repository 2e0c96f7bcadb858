package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

// Builtins lets the daemon list and run the built-in tools, as it does a user's server.
type Builtins struct{}

// Tools lists them all. It panics on a family that cannot be served, which any test of a session would find.
func (Builtins) Tools() (tools []*sdk.Tool) {
	err := inMemory(context.Background(), nil, func(session *sdk.ClientSession) error {
		list, err := session.ListTools(context.Background(), nil)
		if err == nil {
			tools = list.Tools
		}
		return err
	})
	if err != nil {
		panic(err)
	}
	return tools
}

// Call runs one for the caller in ctx.
func (Builtins) Call(ctx context.Context, api ext.Client, name, input string) (result *sdk.CallToolResult, err error) {
	err = inMemory(ctx, within{ctx, api}, func(session *sdk.ClientSession) (err error) {
		result, err = session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(input)})
		return err
	})
	return result, err
}

func inMemory(ctx context.Context, api ext.Client, use func(*sdk.ClientSession) error) error {
	ours, theirs := sdk.NewInMemoryTransports()
	server, err := newServer(api, "", managerTools).Connect(ctx, theirs, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "lanehand"}, nil).Connect(ctx, ours, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	return use(session)
}

// within makes every call in one context, which says who calls and what they have been allowed.
type within struct {
	ctx context.Context
	api ext.Client
}

func (w within) Call(inner context.Context, method string, params, result any) error {
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	defer context.AfterFunc(inner, cancel)()
	return w.api.Call(ctx, method, params, result)
}
