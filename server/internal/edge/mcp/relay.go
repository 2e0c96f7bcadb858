package mcp

import (
	"context"
	"encoding/json"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

// newRelay serves a session's agent. The daemon says which tools it has, and runs them under the session's rules.
func newRelay(api ext.Client, version string) *sdk.Server {
	server := emptyServer(version)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if call, ok := request.(*sdk.CallToolRequest); ok {
				defer reportProgress(ctx, call)()
				return relayCall(ctx, api, call.Params), nil
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				list.Tools, err = relayList(ctx, api)
			}
			return result, err
		}
	})
	return server
}

// reportProgress shows that a call is alive until stop, for agents that give up on a silent one. It may wait for a
// person, or for a long suite.
func reportProgress(ctx context.Context, call *sdk.CallToolRequest) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if token := call.Params.GetProgressToken(); token != nil {
		go func() {
			for beat := 1.0; ; beat++ {
				select {
				case <-time.After(10 * time.Second):
					_ = call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: beat})
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	return stop
}

func relayList(ctx context.Context, api ext.Client) ([]*sdk.Tool, error) {
	offered, err := ext.ToolsOffered.Call(ctx, api, ext.None{})
	tools := make([]*sdk.Tool, len(offered))
	for i, tool := range offered {
		tools[i] = &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: json.RawMessage(tool.Schema)}
		if tool.ReadOnly {
			tools[i].Annotations = readOnly
		}
		// Claude Code hides other tools behind a search, and no task can end without these.
		if tool.Name == "task_report" || tool.Name == "task_ask" {
			tools[i].Meta = sdk.Meta{"anthropic/alwaysLoad": true}
		}
	}
	return tools, err
}

func relayCall(ctx context.Context, api ext.Client, call *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	var answered sdk.CallToolResult
	used, err := ext.ToolUse.Call(ctx, api, ext.ToolArguments{Name: call.Name, Input: arguments(call)})
	if err == nil {
		err = json.Unmarshal([]byte(used.MCP), &answered)
	}
	if err != nil {
		return answer("", err)
	}
	result := &sdk.CallToolResult{IsError: answered.IsError, Content: []sdk.Content{}, StructuredContent: answered.StructuredContent}
	if used.Note != "" {
		// Some agents show the model only the structured form, where there is one.
		result.Content, result.StructuredContent = append(result.Content, &sdk.TextContent{Text: used.Note}), nil
	}
	result.Content = append(result.Content, answered.Content...)
	return result
}
