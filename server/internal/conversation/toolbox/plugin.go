package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

func pluginGroup(name string, s Selection) group {
	plugin, dir := s.Settings.Plugins[name], s.Settings.ProjectDir
	g := group{ToolGroup: ext.ToolGroup{
		ID: name, Source: ext.SourcePlugin, Description: plugin.Description, Enabled: !plugin.Disabled, Status: ext.GroupConnected,
	}}
	if _, err := s.Env.LookPath(plugin.Command[0], dir); err != nil {
		g.Status, g.Detail = ext.GroupMissing, fmt.Sprintf("%v. Check [plugins.%s] in your settings.", err, name)
		return g
	}
	g.tools = []Tool{{
		OfferedTool: ext.OfferedTool{Name: name, Description: plugin.Description, Schema: schemaOf(plugin)},
		Kind:        policy.Launch,
		Run: func(ctx context.Context, call Call) (*sdk.CallToolResult, error) {
			argv, err := argvOf(plugin, call.Input)
			if err != nil {
				return nil, err
			}
			cmd, err := call.Space.Wrap(proc.Cmd{Argv: argv, Dir: dir, Env: s.Env})
			if err != nil {
				return nil, err
			}
			return runPlugin(ctx, cmd)
		},
	}}
	return g
}

func schemaOf(plugin settings.Plugin) string {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, name := range slices.Sorted(maps.Keys(plugin.Arguments)) {
		argument := plugin.Arguments[name]
		value := &jsonschema.Schema{Type: cmp.Or(argument.Type, "string")}
		property := value
		if argument.Type == "list" {
			value.Type, property = "string", &jsonschema.Schema{Type: "array", Items: value}
		}
		for _, choice := range argument.Choices {
			value.Enum = append(value.Enum, choice)
		}
		property.Description, schema.Properties[name] = argument.Description, property
		if !argument.Optional {
			schema.Required = append(schema.Required, name)
		}
	}
	text, _ := json.Marshal(schema)
	return string(text)
}

// argvOf fills in each word once, so a value is never read as a placeholder. A word whose argument is absent is left
// out, and one with a list is repeated for each item.
func argvOf(plugin settings.Plugin, input string) (argv []string, err error) {
	given := gjson.Parse(input).Map()
	for _, template := range plugin.Command {
		words := []string{""}
		for rest := template; rest != ""; {
			before, name, after := nextPlaceholder(rest, plugin)
			values := []gjson.Result{{}}
			if name != "" {
				values = given[name].Array()
			}
			var longer []string
			for _, word := range words {
				for _, value := range values {
					isOption := word+before == "" && value.Type == gjson.String && strings.HasPrefix(value.Str, "-")
					if isOption && len(plugin.Arguments[name].Choices) == 0 && !slices.Contains(argv, "--") {
						return nil, ext.Errorf(ext.Invalid, "the argument %s must not start with \"-\", which the program would take for an option", name)
					}
					longer = append(longer, word+before+value.String())
				}
			}
			words, rest = longer, after
		}
		argv = append(argv, words...)
	}
	return argv, nil
}

// nextPlaceholder cuts at the first {NAME} that names an argument. Other braces are the program's own.
func nextPlaceholder(text string, plugin settings.Plugin) (before, name, after string) {
	before = text
	for candidate := range plugin.Arguments {
		if head, tail, found := strings.Cut(text, "{"+candidate+"}"); found && len(head) < len(before) {
			before, name, after = head, candidate, tail
		}
	}
	return before, name, after
}

func runPlugin(ctx context.Context, cmd proc.Cmd) (*sdk.CallToolResult, error) {
	var out capped
	cmd.Stdout = &out
	process, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	err = process.Wait(ctx)
	text := out.String()
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		text += fmt.Sprintf("\n%s\nIt exited with status %d.", exit.Stderr, exit.Code)
	} else if err != nil {
		return nil, err
	} else if text == "" {
		text = cmp.Or(process.Stderr(), "Done, with no output.")
	}
	return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: strings.TrimSpace(text)}}}, nil
}

// maxOutput is about as much as is of use to a model.
const maxOutput = 100 << 10

// capped keeps the start of an output, and counts the rest.
type capped struct {
	kept    bytes.Buffer
	dropped int
}

func (c *capped) Write(p []byte) (int, error) {
	room := min(len(p), maxOutput-c.kept.Len())
	c.kept.Write(p[:room])
	c.dropped += len(p) - room
	return len(p), nil
}

func (c *capped) String() string {
	if c.dropped > 0 {
		return fmt.Sprintf("%s\n(%d more bytes left out)", c.kept.Bytes(), c.dropped)
	}
	return c.kept.String()
}
