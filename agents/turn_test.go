package agents_test

import (
	"path/filepath"
	"testing"

	"lanehand/agents"
)

func TestTurn(t *testing.T) {
	launch := scripted(t, "mine", `
on fix
	think Looking.
	todos "+look" ">fix it" check
	edit "a b.txt" old new
	ask cat "a b.txt"
	usage 100 20 0.5
	title A fix
	say-mode`)
	path := filepath.Join(launch.Dir, "a b.txt")
	writeFile(t, path, "old\n")
	r := &recorder{}
	result := play(t, open(t, launch), r, "please fix it")

	equal(t, "result", result, agents.Result{Stop: agents.StopFinished, Usage: agents.Usage{Input: new(int64(100)), Output: new(int64(20)), Cost: new(0.5)}})
	equal(t, "mode after two approvals", r.text(), "mode: default\n")
	equal(t, "thought", lastOf[agents.Thought](r), agents.Thought("Looking."))
	equal(t, "title", lastOf[agents.Title](r), agents.Title("A fix"))
	equal(t, "context", lastOf[agents.Context](r), agents.Context{Used: 120, Size: 200000})
	equal(t, "todos", lastOf[agents.Todos](r), agents.Todos{
		{Text: "look", Status: agents.Completed}, {Text: "fix it", Status: agents.InProgress}, {Text: "check", Status: agents.Pending},
	})
	edit, shell := r.requests[0], r.requests[1]
	equal(t, "edit", []any{edit.Kind, edit.Paths, edit.Diffs}, []any{agents.KindEdit, []string{path}, []agents.Diff{{Path: path, Old: "old", New: "new"}}})
	equal(t, "shell", []any{shell.Kind, shell.Command}, []any{agents.KindExecute, `cat "a b.txt"`})
	last := lastOf[agents.ToolCall](r)
	equal(t, "merged call", []any{last.Name, last.Status, last.Output}, []any{"shell", agents.Completed, "new\n"})
}
