package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

// workerTools are what every agent gets but the Manager's.
var workerTools = []func(*toolbox){reviewTools, vcsTools, testingTools, taskTools, debugTools, codeTools}

// toolbox is some families of built-in tools.
type toolbox []builtin

type builtin struct {
	*sdk.Tool
	// run takes arguments that fit the tool's schema.
	run runner[[]byte]
}

func newToolbox(families ...func(*toolbox)) (t toolbox) {
	for _, register := range families {
		register(&t)
	}
	slices.SortFunc(t, func(a, b builtin) int { return cmp.Compare(a.Name, b.Name) })
	return t
}

type runner[In any] = func(ctx context.Context, api ext.Client, in In) (string, error)

// addTool adds a tool whose arguments are the fields of In, and whose answer is text.
// It panics on a type that has no schema, which any test of a session would find.
func addTool[In any](t *toolbox, name, description string, run runner[In]) *sdk.Tool {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	tool := &sdk.Tool{Name: name, Description: description, InputSchema: schema}
	*t = append(*t, builtin{tool, func(ctx context.Context, api ext.Client, input []byte) (string, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return "", err
		}
		return run(ctx, api, in)
	}})
	return tool
}

// addReader adds a tool that changes nothing.
func addReader[In any](t *toolbox, name, description string, run runner[In]) {
	addTool(t, name, description, run).Annotations = readOnly
}

var readOnly = &sdk.ToolAnnotations{ReadOnlyHint: true}

// answer gives a failure as the tool's answer, where the model reads it.
func answer(text string, err error) *sdk.CallToolResult {
	if err != nil {
		text = err.Error()
	}
	return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// Builtins lets the daemon list and run the built-in tools, as it does a user's server.
type Builtins struct{}

var allTools = sync.OnceValue(func() toolbox { return newToolbox(append(workerTools, managerTools)...) })

// Tools lists them all.
func (Builtins) Tools() (tools []*sdk.Tool) {
	for _, tool := range allTools() {
		tools = append(tools, tool.Tool)
	}
	return tools
}

// Call runs one for the caller in ctx, on arguments that have been checked.
func (Builtins) Call(ctx context.Context, api ext.Client, name, input string) (*sdk.CallToolResult, error) {
	for _, tool := range allTools() {
		if tool.Name == name {
			return answer(tool.run(ctx, api, []byte(input))), nil
		}
	}
	return nil, ext.Errorf(ext.NotFound, "there is no tool %s", name)
}
