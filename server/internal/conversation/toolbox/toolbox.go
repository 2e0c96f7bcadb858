// Package toolbox puts Lanehand's own tools, plugins and the user's MCP servers into one list, and runs them.
package toolbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/upstream"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

// Box holds the tools of one repository.
type Box struct {
	Builtins Builtins
	// API is what built-in tools call.
	API     ext.Client
	Servers upstream.Pool

	describing sync.Once
	described  []ext.OfferedTool
}

// Selection is one conversation's view of the box.
type Selection struct {
	Settings settings.Loaded
	Env      proc.Env
	// Picks has the user's choices, by the id of a group or a tool.
	Picks map[string]bool
	// Manager is true for the Manager's agent, which has tools of its own in place of a worker's.
	Manager bool
}

// Tool is something that an agent can call.
type Tool struct {
	ext.OfferedTool
	Kind policy.Kind
	// Run takes arguments that have passed Check.
	Run func(ctx context.Context, call Call) (*sdk.CallToolResult, error)
}

// Call is one use of a tool.
type Call struct {
	// Input is a JSON object.
	Input string
	// Space is the session's.
	Space workspace.Workspace
}

// group is a row of the picker, with the means to run its tools.
type group struct {
	ext.ToolGroup
	tools  []Tool
	server *upstream.Server
}

// groups lists everything as it is now, and starts the servers that are enabled.
func (b *Box) groups(s Selection) []group {
	all := slices.DeleteFunc(b.builtinGroups(), func(g group) bool { return g.ID == "manager" && !s.Manager || g.ID == "task" && s.Manager })
	for _, name := range slices.Sorted(maps.Keys(s.Settings.Plugins)) {
		all = append(all, pluginGroup(name, s))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Settings.MCP)) {
		all = append(all, b.serverGroup(name, s))
	}
	groupIDs, toolIDs := map[string]bool{}, map[string]bool{}
	for i := range all {
		g := &all[i]
		if groupIDs[g.ID] || toolIDs[g.ID] {
			g.Status, g.Detail, g.tools = ext.GroupMissing, fmt.Sprintf("The name %s is taken. Give it another in your settings.", g.ID), nil
		}
		g.tools = slices.DeleteFunc(slices.Clone(g.tools), func(tool Tool) bool {
			taken := toolIDs[tool.Name]
			if toolIDs[tool.Name] = true; taken {
				g.Detail = fmt.Sprintf("%s is left out, as another tool has that name.", tool.Name)
			}
			return taken
		})
		groupIDs[g.ID], g.Enabled = true, s.picked(g.ID, g.Enabled)
	}
	return all
}

func (s Selection) picked(id string, otherwise bool) bool {
	if pick, made := s.Picks[id]; made {
		return pick
	}
	return otherwise
}

// startPatience is how long an agent's start waits for a slow server. Its tools then arrive with a later turn.
const startPatience = 4 * time.Second

// Offer returns the enabled tools.
func (b *Box) Offer(ctx context.Context, s Selection) (tools []Tool) {
	for _, g := range b.settled(ctx, s, startPatience) {
		for _, tool := range g.tools {
			if g.Enabled && s.picked(tool.Name, true) {
				tools = append(tools, tool)
			}
		}
	}
	return tools
}

// Find returns an enabled tool. It waits for no server but one whose tool the name may be.
func (b *Box) Find(ctx context.Context, s Selection, name string) (Tool, error) {
	tool, err := b.find(s, name)
	if ext.CodeOf(err) != ext.NotFound {
		return tool, err
	}
	for server := range s.Settings.MCP {
		if strings.HasPrefix(name, server+"_") {
			b.server(s, server).Await(ctx, upstream.StartLimit)
		}
	}
	return b.find(s, name)
}

func (b *Box) find(s Selection, name string) (Tool, error) {
	for _, g := range b.groups(s) {
		if i := slices.IndexFunc(g.tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
			if !g.Enabled || !s.picked(name, true) {
				return Tool{}, ext.Errorf(ext.Forbidden, "the user has disabled the tool %s in this conversation", name)
			}
			return g.tools[i], nil
		}
	}
	return Tool{}, ext.Errorf(ext.NotFound, "this conversation has no tool %s", name)
}

func (b *Box) settled(ctx context.Context, s Selection, patience time.Duration) []group {
	for _, g := range b.groups(s) {
		if g.server != nil && g.Enabled {
			g.server.Await(ctx, patience)
		}
	}
	return b.groups(s)
}
