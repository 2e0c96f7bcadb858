package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/wire"
)

type object = harness.Object

const echoPrompt = "on\nsay-prompt\n"

func codeActions(e *harness.Editor, file string, selection, context object) []gjson.Result {
	return e.Request("textDocument/codeAction", object{"textDocument": object{"uri": e.URI(file)}, "range": selection, "context": context}).Array()
}

func problem(line int, message string) object {
	return object{"diagnostics": []object{{"range": harness.Range(line, 0, line, 1), "message": message, "severity": 1, "source": "compiler", "code": 7}}}
}

// perform runs a code action to the end of its turn.
func perform(t *testing.T, e *harness.Editor, action gjson.Result) ext.TurnResult {
	t.Helper()
	started := e.Request("workspace/executeCommand", action.Get("command").Value())
	var result ext.TurnResult
	harness.Must(t, e.Call(t.Context(), ext.SessionWait.Name, object{"folder": started.Get("folder").Str, "session": started.Get("session").Str, "turn": 1}, &result))
	return result
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestCodeActionsOffered(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	e := p.Editor()
	cursor, selection, none := harness.Range(1, 0, 1, 0), harness.Range(0, 0, 2, 0), []object{}
	fix := "Fix with agent: undefined: x|Have the agent fix all problems in this file"
	all := strings.ReplaceAll("Explain+|Review for quality+|Review for security+|Fix warnings+|Optimize+|Update docs+|Generate tests+|Make a request+", "+", " with agent")
	for name, c := range map[string]struct {
		file           string
		place, context object
		want           string
	}{
		"nothing at a bare cursor":      {"a.go", cursor, object{"diagnostics": none}, ""},
		"a fix for each diagnostic":     {"a.go", cursor, problem(1, "undefined: x\nmore"), fix},
		"all for a selection":           {"a.go", selection, object{"diagnostics": none}, all},
		"all at a cursor, when asked":   {"a.go", cursor, object{"diagnostics": none, "triggerKind": 1}, all},
		"only fixes when unprompted":    {"a.go", selection, object{"diagnostics": problem(1, "undefined: x")["diagnostics"], "triggerKind": 2}, fix},
		"only the kinds asked for":      {"a.go", selection, object{"diagnostics": problem(1, "undefined: x")["diagnostics"], "only": []string{"source"}}, ""},
		"nothing outside the workspace": {"../outside.go", cursor, problem(1, "undefined: x"), ""},
	} {
		var titles []string
		for _, action := range codeActions(e, c.file, c.place, c.context) {
			titles = append(titles, action.Get("title").Str)
		}
		if got := strings.Join(titles, "|"); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if sessions := harness.Call(t, e, ext.SessionList, ext.None{}); len(sessions) > 0 {
		t.Errorf("asking for actions started %v", sessions)
	}
}

func TestOwnActionReachesARunningEditor(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	e := p.Editor()
	for _, title := range []string{"Translate", "Shorten"} {
		p.AddSettings("[[actions]]\ntitle = %q\nprompt = 'Do it.'\n", title)
		harness.Until(t, title+" is offered", func() bool {
			offered := codeActions(e, "a.go", harness.Range(0, 0, 2, 0), object{"diagnostics": []object{}})
			return offered[len(offered)-1].Get("title").Str == title+" with agent"
		})
	}
}

func TestAgentSeesUnsavedText(t *testing.T) {
	t.Parallel()
	// After an emoji and an accent, the same place has a different column in each encoding.
	for encoding, column := range map[string]int{"utf-16": 4, "utf-8": 7} {
		t.Run(encoding, func(t *testing.T) {
			p := harness.NewProject(t, echoPrompt, map[string]string{"a é.txt": "first\r\n😀é old end\r\n"})
			e := p.StartEditor("lanehand", "lsp")
			e.Initialize(object{"capabilities": object{"general": object{"positionEncodings": []string{encoding}}}})
			if got := e.Capabilities.Get("positionEncoding").Str; got != encoding {
				t.Fatalf("the server chose %s", got)
			}
			e.Open("a é.txt", "plaintext")
			action := codeActions(e, "a é.txt", harness.Range(1, 0, 1, 0), problem(1, "bad ``` word"))[0]
			if reply := perform(t, e, action).Reply; strings.Contains(reply, "not saved") {
				t.Errorf("a saved file is called unsaved:\n%s", reply)
			}
			e.Tell("textDocument/didChange", object{
				"textDocument":   object{"uri": e.URI("a é.txt"), "version": 2},
				"contentChanges": []object{{"range": harness.Range(1, column, 1, column+3), "text": "new"}},
			})
			wantIn(t, perform(t, e, action).Reply, "😀é new end", "not saved", "Line 2, error, from compiler (7)", "````\nbad ``` word\n````")
		})
	}
}

func TestChangesApplyInOrder(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, echoPrompt, map[string]string{"a.txt": ""})
	e := p.Editor()
	e.Open("a.txt", "plaintext")
	var want strings.Builder
	for i := range 5000 {
		word := fmt.Sprint(i, " ")
		e.Tell("textDocument/didChange", object{
			"textDocument":   object{"uri": e.URI("a.txt"), "version": i + 2},
			"contentChanges": []object{{"range": harness.Range(0, want.Len(), 0, want.Len()), "text": word}},
		})
		want.WriteString(word)
	}
	result := perform(t, e, codeActions(e, "a.txt", harness.Range(0, 0, 0, 3), object{"diagnostics": []object{}})[0])
	wantIn(t, result.Reply, "Explain", want.String())
	if mode := harness.Call(t, e, ext.SessionGet, ext.SessionRef{Session: result.Session}).Mode; mode != ext.ModePlan {
		t.Errorf("explaining runs in %s mode", mode)
	}
}

func TestEachFolderRunsInItsOwnRoot(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, echoPrompt, map[string]string{"part/a.txt": "in part\n", "../other/b.txt": "in other\n"})
	p.Run("git", "-C", "../other", "init", "-q")
	harness.Must(t, os.Symlink("other", filepath.Join(p.Work, "link")))
	e := p.StartEditor("lanehand", "lsp")
	e.Initialize(object{"initializationOptions": object{"views": true}, "workspaceFolders": []object{{"uri": e.URI("part"), "name": "part"}}})
	e.Tell("workspace/didChangeWorkspaceFolders", object{"event": object{"removed": []object{}, "added": []object{{"uri": e.URI("../link"), "name": "other"}}}})

	for folder, want := range map[string]struct{ file, dir string }{"part": {"a.txt", filepath.Join(p.Dir, "part")}, "../link": {"b.txt", filepath.Join(p.Work, "other")}} {
		result := perform(t, e, codeActions(e, folder+"/"+want.file, harness.Range(0, 0, 0, 0), problem(0, "wrong"))[0])
		wantIn(t, result.Reply, " in "+want.file+":")
		sessions := e.Request(ext.GetState.Name, object{"folder": e.URI(folder)}).Get("sessions").Array()
		if len(sessions) != 1 || sessions[0].Get("dir").Str != want.dir {
			t.Errorf("%s has the sessions %v", folder, sessions)
		}
		e.Await(ext.SessionChanged.Name, fmt.Sprintf("folder==%q", e.URI(folder)))
	}
}

func TestBadMessagesFailAlone(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	e := p.StartEditor("lanehand", "lsp")
	wantCode := func(method string, params any, want ext.ErrorCode) {
		t.Helper()
		if err := e.Call(t.Context(), method, params, nil); ext.CodeOf(err) != want {
			t.Errorf("%s: got %v (%d), want code %d", method, err, ext.CodeOf(err), want)
		}
	}
	wantCode("textDocument/codeAction", object{}, -32002)
	e.Initialize(nil)
	for _, frame := range []string{`{"jsonrpc":"2.0","id":`, `[]`, `42`, `{"jsonrpc":"2.0","method":7}`} {
		fmt.Fprintf(e.Input, "Content-Length: %d\r\n\r\n%s", len(frame), frame)
	}
	e.Tell("textDocument/didChange", object{"textDocument": 5})
	e.Tell("no/suchNotification", nil)
	wantCode("textDocument/codeAction", object{"range": "here"}, ext.Invalid)
	wantCode("no/suchMethod", nil, ext.UnknownMethod)
	wantCode("lanehand/noSuchMethod", nil, ext.UnknownMethod)
	wantCode(ext.SessionGet.Name, object{"session": 3}, ext.Invalid)
	wantCode(ext.SessionGet.Name, object{"session": "S3"}, ext.NotFound)
	if got := e.Request(ext.SessionList.Name, nil).Raw; got != "[]" {
		t.Errorf("afterwards a request gives %s", got)
	}
}

func TestStandardEditorGetsProgressAndQuestions(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on first\nedit a.txt old new\nsay Fixed it.\non second\nsay Thinking\nhang\n", map[string]string{"a.txt": "old\n"})
	e := p.StartEditor("lanehand", "lsp")
	e.Reply("window/showMessageRequest", func(params gjson.Result) any { return params.Get("actions.0").Value() })
	e.Initialize(object{"capabilities": object{"window": object{"workDoneProgress": true}}})
	start := func(message string) gjson.Result {
		e.Request("workspace/executeCommand", codeActions(e, "a.txt", harness.Range(1, 0, 1, 0), problem(0, message))[0].Get("command").Value())
		return e.Await("$/progress", `value.kind=="begin"`)
	}
	start("first")
	// The edit is opened beside the question.
	shown := uri.URI(e.Await("window/showDocument", `uri%"*-question.md"`).Get("uri").Str).FsPath()
	if text := p.Run("cat", shown); !strings.Contains(text, "-old\n    +new") {
		t.Errorf("the question is shown as %q", text)
	}
	e.Await("$/progress", `value.kind=="end"`)
	e.Await("window/showMessage", `message%"Fixed it.*"`)
	if got := p.Read("a.txt"); got != "new\n" {
		t.Errorf("the file has %q", got)
	}

	token := start("second").Get("token").Str
	if !strings.HasPrefix(token, "S2 ") {
		t.Fatalf("progress began for %s", token)
	}
	e.Tell("window/workDoneProgress/cancel", object{"token": token})
	if got := harness.Call(t, e, ext.SessionWait, ext.Accepted{Session: "S2", Turn: 1}).Outcome; got != ext.TurnCancelled {
		t.Errorf("the cancelled turn ended as %s", got)
	}
}

func TestEditorsAndTerminalShareLiveState(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nsay-part Half\nwait ../go\nsay \" done\"\n", nil)
	first, second := p.Editor(), p.Editor()
	session := harness.Call(t, first, ext.SessionNew, ext.NewSession{}).ID
	daemon := harness.Call(t, second, ext.DaemonStatus, ext.None{})
	turn := harness.Call(t, first, ext.SessionPrompt, ext.Prompt{Session: session, Text: "go"})
	second.Await(ext.EntriesChanged.Name, `entries.#(text=="Half")`)
	wantIn(t, p.Run("lanehand", "session", "show", session), "running", "Half")

	// Giving up on a wait, or closing the window, leaves the turn running.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := first.Call(ctx, ext.SessionWait.Name, turn, new(wire.Raw)); err == nil {
		t.Error("a cancelled wait succeeded")
	}
	first.Quit()
	p.Write("../go", "")
	if update := second.Await(ext.EntriesChanged.Name, "entries.#(append==true)").Get("entries.0"); update.Get("text").Str != " done\n" || update.Get("version").Int() != 2 {
		t.Errorf("the rest arrived as %s", update)
	}
	harness.Call(t, second, ext.SessionWait, turn)

	// After a crash the editor is told to start over, and finds everything.
	second.Heard()
	kill(t, daemon.PID)
	second.Await(ext.Reset.Name, "")
	if entries := harness.Call(t, second, ext.SessionEntries, ext.EntryRange{Session: session}).Entries; len(entries) != 2 || entries[1].Text != "Half done\n" {
		t.Errorf("after the crash: %+v", entries)
	}
}

func TestSpareAndIdleAgents(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nsay-history\n", nil)
	p.Write("../logged", "#!/bin/sh\necho $$ >> \"$TMPDIR/started\"\nexec scripted-agent ../agent.script\n")
	harness.Must(t, os.Chmod(filepath.Join(p.Work, "logged"), 0o755))
	p.Write("../home/.config/lanehand/config.toml", "testing.regimen = 'none'\n[agents.logged]\ncommand = ['../logged']\n")
	p.Env = p.Env.With("LANEHAND_IDLE_RELEASE=3s")
	e := p.Editor()
	turn := func(session, text string) string {
		return harness.Call(t, e, ext.SessionWait, harness.Call(t, e, ext.SessionPrompt, ext.Prompt{Session: session, Text: text})).Reply
	}
	newSession := func() string {
		return harness.Call(t, e, ext.SessionNew, ext.NewSession{Mode: ext.ModeUnrestricted}).ID
	}
	started := func() []string { return strings.Fields(p.Read("../.tmp/started")) }

	first := newSession()
	turn(first, "one")
	harness.Until(t, "a spare agent", func() bool { return len(started()) == 2 })
	if got := turn(newSession(), "two"); got != "history:" {
		t.Errorf("the spare was not fresh: %q", got)
	}
	harness.Until(t, "the next spare", func() bool { return len(started()) >= 3 })
	for _, pid := range started() {
		awaitEnd(t, int(gjson.Parse(pid).Int()))
	}
	if got := turn(first, "three"); got != "history: one" {
		t.Errorf("after its release the conversation is %q", got)
	}
}
