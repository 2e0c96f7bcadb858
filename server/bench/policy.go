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
	"lanehand/server/internal/policy"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

const (
	policyRuns   = 300
	policyTarget = 2 * time.Millisecond
	longCommand  = "cd src && CGO_ENABLED=0 go test -run 'Test(A|B)' ./... 2>&1 | tail -20"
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
	b.report("judge a three-part command against 104 rules", ms(alone.median()), "under 2 ms", alone.median() < policyTarget)
	benchSessionCalls(b)
	benchSandbox(b)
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
	p := harness.NewProject(b, "on do-ask\n"+strings.Repeat(" request session/request_permission "+request+"\n", policyRuns)+
		"on do-hang\n run printf %s $LANEHAND_TOKEN > token\n hang\non\n say Ready.\n", map[string]string{"token": ""})
	p.Write(harness.UserSettings, p.Read(harness.UserSettings)+
		fmt.Sprintf("[permissions]\ncommands = ['go test *', 'tail *']\ntools = ['remote_*']\n[mcp.remote]\nurl = %q\n", remote.URL))
	api := p.Connect(ext.ClientScript)
	session := harness.Call(b, api, ext.SessionNew, ext.NewSession{}).ID
	turn := func(text string) time.Duration {
		return measure(5, func() {
			harness.Call(b, api, ext.SessionWait, harness.Call(b, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: text}))
		}).median()
	}
	empty := turn("nothing")
	each := (turn("do-ask") - empty) / policyRuns
	if made := harness.Call(b, api, ext.DecisionList, ext.DecisionRange{Limit: policyRuns}); len(made) != policyRuns || !made[0].Allowed {
		b.Fatalf("the requests were not allowed")
	}
	b.report("an agent's request for permission, there and back", ms(each), "under 2 ms", each < policyTarget)

	harness.Call(b, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: "do-hang"})
	harness.Until(b, "the token", func() bool { return p.Read("token") != "" })
	direct := timeCalls(b, &sdk.StreamableClientTransport{Endpoint: remote.URL}, "echo")
	proxied := timeCalls(b, &sdk.StreamableClientTransport{
		Endpoint:   harness.Call(b, api, ext.DaemonStatus, ext.None{}).Tools,
		HTTPClient: &http.Client{Transport: bearer(p.Read("token"))},
	}, "remote_echo")
	b.report("a call to an MCP server, direct", ms(direct), "", true)
	b.report("what the proxy adds to it, the decision included", ms(proxied-direct), "under 2 ms", proxied-direct < policyTarget)
}

func timeCalls(b *bench, transport sdk.Transport, tool string) time.Duration {
	client, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil)
	harness.Must(b, err)
	defer client.Close()
	return measure(policyRuns, func() {
		result, err := client.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: map[string]string{"Text": "hello"}})
		if err != nil || result.IsError {
			b.Fatalf("%s: %+v, %v", tool, result, err)
		}
	}).median()
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func benchSandbox(b *bench) {
	env := proc.Env(nil)
	bwrap, err := sandbox.Find(env.With("PATH=" + filepath.Join(env.Get("LANEHAND_TOOLS"), "bwrap", "bin")))
	harness.Must(b, err)
	dir := b.TempDir()
	started := measure(20, func() {
		cmd, err := bwrap.Wrap(proc.Cmd{Argv: []string{"true"}, Dir: dir}, sandbox.Layout{Writable: []string{dir}, Temp: dir})
		harness.Must(b, err)
		harness.Must(b, proc.Run(context.Background(), cmd))
	})
	b.report("start and end a command in the sandbox", ms(started.median()), "", true)
}
