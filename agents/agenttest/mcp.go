package agenttest

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lanehand/server/proc"
)

func (t *turn) mcpCall(s step) tool {
	name, rest := s.Shift()
	arguments := json.RawMessage(cmp.Or(rest.Rest, "{}"))
	fullName := "mcp__" + t.current().servers.Get("0.name").Str + "__" + name
	return tool{
		call: object{"name": fullName, "title": name, "kind": "other", "rawInput": arguments},
		run: func() (output string, err error) {
			err = t.withServer(func(server *mcp.ClientSession) error {
				result, err := server.CallTool(t.ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
				if err != nil {
					return err
				}
				for _, content := range result.Content {
					if text, ok := content.(*mcp.TextContent); ok {
						output += text.Text
					}
				}
				if result.IsError {
					return errors.New(output)
				}
				return nil
			})
			if err != nil {
				t.say("tool error: " + err.Error())
				return "", err
			}
			t.say(output)
			return output, nil
		},
	}
}

func (t *turn) sayTools(step) error {
	return t.withServer(func(server *mcp.ClientSession) error {
		var names []string
		for tool, err := range server.Tools(t.ctx, nil) {
			if err != nil {
				return err
			}
			names = append(names, tool.Name)
		}
		t.say("tools: " + strings.Join(names, " "))
		return nil
	})
}

func (t *turn) withServer(use func(*mcp.ClientSession) error) error {
	server := t.current().servers.Get("0")
	if !server.Exists() {
		return errors.New("the session has no MCP server")
	}
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: server.Get("url").Str, HTTPClient: &http.Client{Transport: withHeaders(server.Get("headers").Array())}, DisableStandaloneSSE: true,
	}
	if server.Get("command").Exists() {
		cmd := proc.Cmd{Argv: []string{server.Get("command").Str}, Dir: t.current().dir}
		for _, arg := range server.Get("args").Array() {
			cmd.Argv = append(cmd.Argv, arg.Str)
		}
		for _, variable := range server.Get("env").Array() {
			cmd.Env = cmd.Env.With(variable.Get("name").Str + "=" + variable.Get("value").Str)
		}
		process, err := proc.StartPiped(cmd)
		if err != nil {
			return err
		}
		defer process.Stop()
		transport = &mcp.IOTransport{Reader: process.Out, Writer: process.In}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "scripted-agent", Version: "1.0.0"}, nil).Connect(t.ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	return use(session)
}

type withHeaders []gjson.Result

func (headers withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, header := range headers {
		request.Header.Set(header.Get("name").Str, header.Get("value").Str)
	}
	return http.DefaultTransport.RoundTrip(request)
}
