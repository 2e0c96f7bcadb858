package agenttest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"lanehand/server/proc"
)

// tool is a tool call: how it is announced, and what it does.
type tool struct {
	call object
	run  func() (output string, err error)
}

func (t *turn) perform(tool tool) error {
	t.finish(t.announce(tool), tool)
	return nil
}

// askFirst puts the options that grant too much first, to catch a client that goes by position.
func (t *turn) askFirst(tool tool) error {
	if t.current().mode == "bypassPermissions" {
		return t.perform(tool)
	}
	id := t.announce(tool)
	reply, err := t.conn.Call(t.ctx, acp.ClientMethodSessionRequestPermission, object{
		"sessionId": t.current().id,
		"toolCall":  object{"toolCallId": id},
		"options": []object{
			{"optionId": "always", "kind": "allow_always", "name": "Always allow"},
			{"optionId": "switch", "kind": "allow_once", "name": "Allow and stop asking"},
			{"optionId": "reject", "kind": "reject_once", "name": "Reject"},
			{"optionId": "allow", "kind": "allow_once", "name": "Allow"},
		},
	})
	switch reply.Get("outcome.optionId").Str {
	case "always", "switch":
		t.switchMode(step{Rest: "bypassPermissions"})
		t.finish(id, tool)
	case "allow":
		t.finish(id, tool)
	case "reject":
		t.update("tool_call_update", object{"toolCallId": id, "status": "failed"})
		t.say(fmt.Sprint("denied: ", tool.call["title"]))
	}
	return err
}

func (t *turn) announce(tool tool) (id string) {
	t.calls++
	id = fmt.Sprintf("call-%d-%d", len(t.current().prompts), t.calls)
	tool.call["toolCallId"], tool.call["status"] = id, "pending"
	t.update("tool_call", tool.call)
	return id
}

func (t *turn) finish(id string, tool tool) {
	t.update("tool_call_update", object{"toolCallId": id, "status": "in_progress"})
	output, err := tool.run()
	end := object{"toolCallId": id, "status": "completed"}
	if err != nil {
		end["status"], output = "failed", output+err.Error()
	}
	if output != "" {
		end["content"] = []object{{"type": "content", "content": textBlock(output)}}
	}
	t.update("tool_call_update", end)
}

func (t *turn) shell(s step) tool {
	command := s.Text()
	return tool{
		call: object{"name": "shell", "title": command, "kind": "execute", "rawInput": object{"command": command}},
		run: func() (string, error) {
			var output bytes.Buffer
			cmd := proc.Cmd{Argv: []string{"sh", "-c", "exec 2>&1\n" + command}, Dir: t.current().dir, Stdout: &output}
			// The system limits the size of a variable.
			clip := func(text string) string { return text[:min(len(text), 100_000)] }
			cmd.Env = cmd.Env.With("LANEHAND_PROMPT="+clip(t.prompt), "LANEHAND_HISTORY="+clip(strings.Join(t.current().prompts, "\n")))
			err := proc.Run(t.ctx, cmd)
			return output.String(), err
		},
	}
}

func (t *turn) read(s step) tool {
	path := t.resolve(s.Text())
	return tool{
		call: object{"name": "read", "title": "Read " + s.Text(), "kind": "read", "rawInput": object{"path": path}, "locations": []object{{"path": path}}},
		run: func() (string, error) {
			text, err := os.ReadFile(path)
			return string(text), err
		},
	}
}

func (t *turn) edit(s step) error {
	words := s.Words()
	if len(words) != 3 {
		return fmt.Errorf("edit %s: want PATH OLD NEW", s.Rest)
	}
	return t.askFirst(t.rewrite(words[0], words[1], words[2], func(path string) ([]byte, error) {
		text, err := os.ReadFile(path)
		if err == nil && !strings.Contains(string(text), words[1]) {
			err = fmt.Errorf("%s does not contain %q", words[0], words[1])
		}
		return bytes.Replace(text, []byte(words[1]), []byte(words[2]), 1), err
	}))
}

func (t *turn) write(s step) error {
	name, rest := s.Shift()
	return t.askFirst(t.rewrite(name, "", rest.Text(), func(path string) ([]byte, error) {
		return []byte(rest.Text()), os.MkdirAll(filepath.Dir(path), 0o755)
	}))
}

func (t *turn) rewrite(name, before, after string, content func(path string) ([]byte, error)) tool {
	path := t.resolve(name)
	return tool{
		call: object{
			"name": "edit", "title": "Edit " + name, "kind": "edit", "locations": []object{{"path": path}},
			"rawInput": object{"path": path, "old": before, "new": after},
			"content":  []object{{"type": "diff", "path": path, "oldText": before, "newText": after}},
		},
		run: func() (string, error) {
			text, err := content(path)
			if err != nil {
				return "", err
			}
			return "", os.WriteFile(path, text, 0o644)
		},
	}
}

// leaveChild starts what a dev server is to us: a process in a session of its own that holds the agent's pipes.
func (t *turn) leaveChild(s step) error {
	_, _, err := proc.Detach(proc.Cmd{
		Argv:  []string{"sh", "-c", `echo $$ >"$0.new" && mv "$0.new" "$0" && exec sleep 600`, t.resolve(s.Text())},
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
	if err == nil {
		t.wait(s)
	}
	return err
}
