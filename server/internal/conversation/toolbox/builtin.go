package toolbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/upstream"
	"lanehand/server/internal/rules/policy"
)

// Builtins are Lanehand's own tools, named FAMILY_VERB.
type Builtins interface {
	Tools() []*sdk.Tool
	Call(ctx context.Context, api ext.Client, name, input string) (*sdk.CallToolResult, error)
}

// kinds has the tools and families that are judged otherwise than usual: as reading if marked read-only, and else as
// launching a program. Those that only speak to the user count as reading.
var kinds = map[string]policy.Kind{"vcs_commit": policy.Commit, "debug_step": policy.Read, "debug_stop": policy.Read, "review": policy.Read, "task": policy.Read, "manager": policy.Read}

var familyDescriptions = map[string]string{
	"test": "Run tests and read coverage", "review": "Hand changes over for review", "vcs": "Read the state of the checkout, and commit",
	"code":  "Ask language servers for errors, symbols and outlines",
	"debug": "Run programs and tests under a debugger", "task": "Report on a task", "manager": "Read the task board, and propose changes to it",
}

func (b *Box) builtins() []ext.OfferedTool {
	b.describing.Do(func() {
		for _, tool := range b.Builtins.Tools() {
			b.described = append(b.described, upstream.Describe(tool))
		}
	})
	return b.described
}

func (b *Box) builtinGroups() (groups []group) {
	for _, offered := range b.builtins() {
		family, _, _ := strings.Cut(offered.Name, "_")
		i := slices.IndexFunc(groups, func(g group) bool { return g.ID == family })
		if i < 0 {
			i, groups = len(groups), append(groups, group{ToolGroup: ext.ToolGroup{
				ID: family, Source: ext.SourceBuiltin, Description: familyDescriptions[family], Enabled: true, Status: ext.GroupConnected,
			}})
		}
		tool := Tool{OfferedTool: offered, Kind: policy.Launch, Run: func(ctx context.Context, call Call) (*sdk.CallToolResult, error) {
			return b.Builtins.Call(ctx, b.API, offered.Name, call.Input)
		}}
		if kind := cmp.Or(kinds[offered.Name], kinds[family]); kind != policy.Unknown {
			tool.Kind = kind
		} else if offered.ReadOnly {
			tool.Kind = policy.Read
		}
		groups[i].tools = append(groups[i].tools, tool)
	}
	return groups
}
