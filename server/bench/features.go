package main

import (
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

type object = harness.Object

func (d *driver) features() []feature {
	return slices.Concat(d.conversing(), d.reviewing(), d.branching(), d.proving(), d.testing(), d.planning(), d.delivering(), d.reading())
}

func (d *driver) conversing() []feature {
	return []feature{
		{name: "Read a conversation", lsp: request(d, ext.SessionEntries, ext.EntryRange{Session: d.talking}), cli: d.command("session", "show", d.talking)},
		{name: "A turn that changes nothing", lsp: func() { d.turn(d.editing, "look") }, cli: d.command("run", "--session", d.editing, "look")},
		{name: "Explain a file, to the answer", cli: d.command("action", "explain", "p0/f0.go"), lsp: func() {
			explain := ext.Action{Request: ext.Request{Name: ext.ActionExplain}, Path: "p0/f0.go"}
			harness.Call(d, d.editor, ext.SessionWait, harness.Call(d, d.editor, ext.ActionRun, explain))
		}},
	}
}

func (d *driver) reviewing() []feature {
	id := d.editing
	finish, undo := request(d, ext.ReviewFinish, ext.Finish{ID: id, Message: "Change"}), request(d, ext.Undo, ext.UndoRef{})
	var hunk string
	editAndPick := func() {
		d.edit()
		hunk = harness.Call(d, d.editor, ext.ReviewShow, ext.ReviewQuery{ID: id}).Files[0].Hunks[0].ID
	}
	return []feature{
		{name: "A turn that edits", after: finish, lsp: d.edit, cli: d.command("run", "--session", id, "do-edit")},
		{name: "Show the review", before: d.edit, after: finish, lsp: request(d, ext.ReviewShow, ext.ReviewQuery{ID: id}), cli: d.command("review", "show", id)},
		{
			name: "Reject a hunk", before: editAndPick, after: finish, cli: func() { d.command("review", "reject", id, hunk)() },
			lsp: func() {
				request(d, ext.ReviewJudge, ext.Judgement{ID: id, Verdict: ext.VerdictRejected, Hunks: []string{hunk}})()
			},
		},
		{name: "Commit", before: d.edit, lsp: finish, cli: d.command("review", "finish", id, "-m", "Change")},
		{name: "Undo the commit", before: func() { d.edit(); finish() }, after: finish, lsp: undo, cli: d.command("undo")},
	}
}

func (d *driver) testing() []feature {
	edits := 0
	edit := func() {
		edits++
		d.p.Write("p0/f0.go", functions(0, edits))
	}
	stale := ext.TestSelection{Stale: true}
	launch := ext.DebugLaunch{Test: "TestF1_1", Breakpoints: []string{"p0/f1.go:8"}}
	return []feature{
		{name: "List the tests", lsp: request(d, ext.TestList, ext.TestSelection{}), cli: d.command("test", "--list"), mcp: d.tool("test_list", nil)},
		{name: "What an edit made stale", before: edit, lsp: request(d, ext.TestList, stale), cli: d.command("test", "--stale", "--list"), mcp: d.tool("test_stale", nil)},
		{
			name: "Build and run that", before: edit, lsp: request(d, ext.TestRun, ext.TestRequest{TestSelection: stale}),
			cli: d.command("test", "--stale"), mcp: d.tool("test_run", object{"stale": true}),
		},
		{
			name: "A file's coverage", lsp: request(d, ext.TestCoverage, ext.ParseSourcePlace("p0/f1.go")),
			cli: d.command("coverage", "p0/f1.go"), mcp: d.tool("test_coverage", object{"file": "p0/f1.go"}),
		},
		{
			name: "Debug a test to a breakpoint, with Delve", cli: d.command("debug", launch.Test, "--break", launch.Breakpoints[0]),
			lsp: func() { request(d, ext.DebugStart, launch)(); request(d, ext.DebugStop, ext.DebugRef{})() },
			mcp: func() {
				d.tool("debug_start", object{"test": launch.Test, "breakpoints": launch.Breakpoints})()
				d.tool("debug_stop", nil)()
			},
		},
	}
}

func (d *driver) planning() []feature {
	return []feature{
		{name: "List the tasks", lsp: request(d, ext.TaskList, ext.TaskQuery{}), cli: d.command("task", "list")},
		{
			name: "Add a task", lsp: request(d, ext.TaskAdd, ext.NewTask{Prompt: "One more"}),
			cli: d.command("task", "add", "One more"), mcp: d.tool("task_file", object{"title": "One more"}),
		},
	}
}

func (d *driver) reading() []feature {
	return []feature{
		{name: "What is uncommitted", lsp: request(d, ext.VcsStatus, ext.None{}), mcp: d.tool("vcs_status", nil)},
		{name: "Its diff", lsp: request(d, ext.VcsDiff, ext.DiffQuery{}), mcp: d.tool("vcs_diff", nil)},
		{name: "Find a symbol, with gopls", lsp: request(d, ext.CodeSymbol, ext.CodeName{Name: "F1_1"}), mcp: d.tool("code_symbol", object{"name": "F1_1"})},
		{name: "A file's diagnostics", lsp: request(d, ext.CodeDiagnostics, ext.CodePath{Path: "p0/f1.go"}), mcp: d.tool("code_diagnostics", object{"path": "p0/f1.go"})},
	}
}
