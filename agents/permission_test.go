package agents_test

import (
	"path/filepath"
	"testing"

	"lanehand/agents"
)

// ask has the scripted agent send updates and then a request, under a profile, and returns what we saw and answered.
func ask(t *testing.T, r *recorder, profile, updates, call, options string) (dir string) {
	t.Helper()
	launch := scripted(t, profile, "modes\non\n"+updates+"\nrequest session/request_permission "+`{"toolCall": `+call+`, "options": `+options+"}")
	play(t, open(t, launch, agents.MCPServer{Name: "lanehand"}), r, "go")
	return launch.Dir
}

const plainOptions = `[{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]`

func TestOnlyOnceOnlyOptionsAreChosen(t *testing.T) {
	const cancelled = `"outcome":"cancelled"`
	for _, c := range []struct {
		name, options   string
		allowed, denied string
	}{
		{"plain", plainOptions, `"yes"`, `"no"`},
		{"only lasting ones", `[{"optionId": "a", "kind": "allow_always"}, {"optionId": "r", "kind": "reject_always"}]`, cancelled, cancelled},
		{"a known one among several", `[{"optionId": "and_switch", "kind": "allow_once"}, {"optionId": "proceed_once", "kind": "allow_once"}]`, `"proceed_once"`, cancelled},
		{
			"Codex's permissions", `[{"optionId": "allow_permissions_turn_strict_auto_review", "kind": "allow_once"}, {"optionId": "allow_permissions_turn", "kind": "allow_once"}]`,
			`"allow_permissions_turn"`, cancelled,
		},
		{"no known one", `[{"optionId": "a", "kind": "allow_once"}, {"optionId": "b", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]`, `"no"`, `"no"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			allowing, denying := &recorder{}, &recorder{permit: deny}
			ask(t, allowing, "mine", "", `{"toolCallId": "1"}`, c.options)
			ask(t, denying, "mine", "", `{"toolCallId": "1"}`, c.options)
			contains(t, allowing.text(), c.allowed)
			contains(t, denying.text(), c.denied)
			equal(t, "the user is told of an approval that came to nothing", lastOf[agents.Notice](allowing) != "", c.allowed == c.denied)
		})
	}
}

func TestRequestsAreRepaired(t *testing.T) {
	for _, c := range []struct {
		name, profile, updates, call string
		kind                         agents.Kind
		detail                       string
	}{
		{
			"argv is quoted", "mine", "", `{"toolCallId": "1", "kind": "execute", "rawInput": {"command": ["echo", "a; b"]}}`,
			agents.KindExecute, "echo 'a; b'",
		},
		{"a title is no command", "mine", "", `{"toolCallId": "1", "kind": "execute", "title": "ls"}`, agents.KindExecute, ""},
		{"a server that is not ours", "mine", "", `{"toolCallId": "1", "name": "mcp__other__run"}`, agents.KindOther, ""},
		{
			"a description is no tool name", "copilot",
			`update {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "lanehand-run", "rawInput": {"description": "lanehand-run"}}`,
			`{"toolCallId": "1", "kind": "other"}`, agents.KindOther, "",
		},
		{
			"a command is no tool name", "opencode", "", `{"toolCallId": "1", "kind": "execute", "title": "lanehand_run", "rawInput": {"command": "lanehand_run"}}`,
			agents.KindExecute, "lanehand_run",
		},
		{
			"Cursor's MCP call", "cursor",
			`update {"sessionUpdate": "tool_call", "toolCallId": "1", "rawInput": {"providerIdentifier": "lanehand", "toolName": "run", "args": {}}}`,
			`{"toolCallId": "1", "kind": "other"}`, agents.KindMCP, "lanehand/run",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := &recorder{}
			ask(t, r, c.profile, c.updates, c.call, plainOptions)
			request := r.requests[0]
			detail := request.Command
			if request.Server != "" {
				detail = request.Server + "/" + request.Tool
			}
			equal(t, "request", []any{request.Kind, detail}, []any{c.kind, c.detail})
		})
	}
}

func TestEveryPathOfARequestIsListed(t *testing.T) {
	r := &recorder{}
	dir := ask(t, r, "mine", "", `{"toolCallId": "1", "kind": "move", "locations": [{"path": "a"}], "rawInput": {"file_path": "link/../c"}, `+
		`"content": [{"type": "diff", "path": "b", "newText": ""}]}`, plainOptions)
	equal(t, "paths", r.requests[0].Paths, []string{filepath.Join(dir, "a"), filepath.Join(dir, "b"), dir + string(filepath.Separator) + "link/../c"})
}

func TestATurnGivenUpAfterADenial(t *testing.T) {
	agent := open(t, scripted(t, "mine", "on\nask true\nstop cancelled"))
	equal(t, "stop", play(t, agent, &recorder{permit: deny}, "go").Stop, agents.StopDenied)
}

func TestCursorExtensions(t *testing.T) {
	r := &recorder{}
	play(t, open(t, scripted(t, "cursor", `modes plan agent ask
on
say-mode
request cursor/create_plan {"plan": "The plan.", "todos": [{"id": "1", "content": "one", "status": "pending"}, {"id": "2", "content": "two"}]}
notify cursor/update_todos {"merge": true, "todos": [{"id": "1", "content": "one", "status": "completed"}]}
request cursor/ask_question {"questions": [{"id": "q", "prompt": "Which one?"}]}`)), r, "go")
	contains(t, r.text(), "mode: agent", "The plan.", `"accepted"`, "Which one?", `"skipped"`)
	equal(t, "todos", lastOf[agents.Todos](r), agents.Todos{{Text: "one", Status: agents.Completed}, {Text: "two", Status: agents.Pending}})
}

func TestAntigravityModes(t *testing.T) {
	agent := open(t, scripted(t, "antigravity", "modes yolo auto_edit default\non\nsay-mode"))
	equal(t, "asking", answer(t, agent, "go"), "mode: default\n")
	must(t, agent.SetStance(t.Context(), agents.Unrestricted))
	equal(t, "unrestricted", answer(t, agent, "go"), "mode: yolo\n")
	equal(t, "read-only", agent.Supports(agents.ReadOnly), false)
}
