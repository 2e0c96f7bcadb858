package main

import (
	"fmt"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// branching takes a conversation back, or aside.
func (d *driver) branching() []feature {
	var session string
	twoTurns := func() {
		session = harness.Call(d, d.editor, ext.SessionNew, ext.NewSession{}).ID
		d.turn(session, "look")
		d.turn(session, "do-edit")
	}
	finish := func() { request(d, ext.ReviewFinish, ext.Finish{ID: session, Message: "Change"})() }
	return []feature{
		{
			name: "Rewind a turn that edited", before: twoTurns,
			lsp: func() { request(d, ext.SessionRewind, ext.Rewind{Session: session, Turn: 2})() },
			cli: func() { d.command("session", "rewind", session, "--turn", "2")() },
		},
		{
			name: "Fork it into a new worktree", before: twoTurns, after: finish,
			lsp: func() { request(d, ext.SessionFork, ext.Fork{Session: session})() },
			cli: func() { d.command("session", "fork", session)() },
		},
	}
}

// proving runs the tests of a change, and shows them beside its hunks.
func (d *driver) proving() []feature {
	id := d.editing
	edit := func() {
		d.edit()
		d.turn(id, "do-code")
	}
	test := request(d, ext.ReviewTest, ext.ReviewQuery{ID: id})
	finish := request(d, ext.ReviewFinish, ext.Finish{ID: id, Message: "Change"})
	return []feature{
		{name: "Build and test a review", before: edit, after: finish, lsp: test, cli: d.command("review", "test", id)},
		{
			name: "Show it with its evidence", before: func() { edit(); test() }, after: finish,
			lsp: request(d, ext.ReviewShow, ext.ReviewQuery{ID: id}), cli: d.command("review", "show", id),
		},
	}
}

// delivering takes a task to a branch of its own, and that branch to a remote.
func (d *driver) delivering() []feature {
	remote := filepath.Join(d.p.Work, "remote.git")
	d.p.Run("git", "clone", "-q", "--bare", ".", remote)
	d.p.Run("git", "remote", "add", "origin", remote)
	var task, branch string
	branches := 0
	add := func() {
		branches++
		branch = fmt.Sprint("work-", branches)
		task = harness.Call(d, d.editor, ext.TaskAdd, ext.NewTask{Prompt: "do-task", Queue: "q", Onto: branch}).ID
	}
	wait := func() { request(d, ext.TaskWait, ext.TaskRefs{IDs: []string{task}})() }
	commit := func() { request(d, ext.TaskCommit, ext.TaskRef{ID: task})() }
	return []feature{
		{name: "The status", lsp: request(d, ext.GetStatus, ext.StatusQuery{}), cli: d.command("status")},
		{name: "A task that edits, to its review", before: add, after: commit, lsp: wait, cli: func() { d.command("task", "wait", task)() }},
		{name: "Commit it onto another branch", before: func() { add(); wait() }, lsp: commit, cli: func() { d.command("task", "commit", task)() }},
		{
			name: "Push that branch", before: func() { add(); wait(); commit() },
			lsp: func() { request(d, ext.Publish, ext.Publication{PullRef: ext.PullRef{Target: branch}})() },
			cli: func() { d.command("publish", branch, "--yes")() },
		},
	}
}
