package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/rules/policy"
)

const (
	policyRuns  = 300
	longCommand = "cd src && CGO_ENABLED=0 go test -run 'Test(A|B)' ./... 2>&1 | tail -20"
)

func benchPolicy(b *bench) {
	commands := []string{"go test *", "tail *"}
	for i := range 100 {
		commands = append([]string{fmt.Sprintf("tool%d run *", i)}, commands...)
	}
	judge := policy.Judge{
		Mode: ext.ModeAsk, Root: "/repo", Project: "/repo", Real: filepath.Clean,
		Rules: policy.Rules{Commands: commands, Deny: []string{"git push *", "secrets/**"}},
	}
	alone := measure(policyRuns, func() {
		if verdict := judge.Decide(policy.Action{Kind: policy.Run, Command: longCommand, Dir: "/repo"}); verdict.Outcome != policy.Allow {
			b.Fatalf("%+v", verdict)
		}
	})
	b.under("judge a three-part command against 104 rules", alone.median(), 2)
	benchSessionCalls(b)
}

// benchSessionCalls compares each path through a real daemon with the same work done without it.
func benchSessionCalls(b *bench) {
	server := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in struct{ Text string }) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, nil, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	b.Cleanup(remote.Close)

	request := `{"toolCall": {"toolCallId": "c", "kind": "execute", "rawInput": {"command": "` + longCommand + `"}}, "options": [{"kind": "allow_once", "optionId": "yes"}]}`
	p := harness.NewProject(b, "on do-ask\n"+strings.Repeat(" request session/request_permission "+request+"\n", policyRuns)+holdToken+"on\n say Ready.\n", nil)
	p.AddSettings("[permissions]\ncommands = ['go test *', 'tail *']\ntools = ['remote_*']\n[mcp.remote]\nurl = %q\n", remote.URL)
	api := p.Connect(ext.ClientScript)
	session := harness.Call(b, api, ext.SessionNew, ext.NewSession{}).ID
	turn := func(text string) time.Duration {
		return measure(5, func() { converse(b, api, session, text) }).median()
	}
	empty := turn("nothing")
	each := (turn("do-ask") - empty) / policyRuns
	if made := harness.Call(b, api, ext.DecisionList, ext.DecisionRange{Limit: policyRuns}); len(made) != policyRuns || !made[0].Allowed {
		b.Fatalf("the requests were not allowed")
	}
	b.under("an agent's request for permission, there and back", each, 2)

	timeCalls := func(client *sdk.ClientSession, tool string) time.Duration {
		return measure(policyRuns, func() { useTool(b, client, tool, harness.Object{"Text": "hello"}) }).median()
	}
	direct := timeCalls(connect(b, &sdk.StreamableClientTransport{Endpoint: remote.URL}), "echo")
	proxied := timeCalls(borrowTools(b, p, api, session), "remote_echo")
	b.note("a call to an MCP server, direct", ms(direct))
	b.under("what the proxy adds to it, the decision included", proxied-direct, 2)
}
