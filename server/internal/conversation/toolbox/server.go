package toolbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/upstream"
	"lanehand/server/internal/rules/policy"
)

// Server returns one of the user's MCP servers.
func (b *Box) Server(s Selection, name string) (*upstream.Server, error) {
	if _, ok := s.Settings.MCP[name]; !ok {
		return nil, ext.Errorf(ext.NotFound, "your settings have no MCP server %q; `lanehand tools` lists those there are", name)
	}
	return b.server(s, name), nil
}

func (b *Box) server(s Selection, name string) *upstream.Server {
	return b.Servers.Server(upstream.Spec{Name: name, MCPServer: s.Settings.MCP[name], Dir: s.Settings.ProjectDir, Inherited: s.Env})
}

func (b *Box) serverGroup(name string, s Selection) group {
	declared, server := s.Settings.MCP[name], b.server(s, name)
	if s.picked(name, !declared.Disabled) {
		server.Start()
	}
	state := server.State()
	g := group{server: server, ToolGroup: ext.ToolGroup{
		ID: name, Source: ext.SourceMCP, Description: cmp.Or(declared.URL, strings.Join(declared.Command, " ")),
		Enabled: !declared.Disabled, Status: state.Status, Detail: state.Detail,
	}}
	if state.Status == ext.GroupNeedsAuthorization {
		g.Actions, state.Tools = append(g.Actions, ext.GroupSignIn), nil
	}
	if state.SignedIn {
		g.Actions = append(g.Actions, ext.GroupSignOut)
	}
	if state.Status != ext.GroupIdle {
		g.Actions = append(g.Actions, ext.GroupReconnect)
	}
	for _, remote := range state.Tools {
		tool := Tool{
			OfferedTool: ext.OfferedTool{Name: proxiedName(name, remote.Name), Description: remote.Description, Schema: remote.Schema, ReadOnly: remote.ReadOnly},
			Kind:        policy.Call,
			Run: func(ctx context.Context, call Call) (*sdk.CallToolResult, error) {
				return server.Call(ctx, remote.Name, json.RawMessage(call.Input))
			},
		}
		if remote.ReadOnly {
			tool.Kind = policy.Query
		}
		g.tools = append(g.tools, tool)
	}
	return g
}

// maxName leaves room, within the 64 characters that models allow, for the prefix that an agent adds.
const maxName = 48

var unfitForNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func proxiedName(server, tool string) string {
	name := server + "_" + unfitForNames.ReplaceAllString(tool, "_")
	if len(name) > maxName {
		return fmt.Sprintf("%s_%.3x", name[:maxName-7], sha256.Sum256([]byte(tool)))
	}
	return name
}
