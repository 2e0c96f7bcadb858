//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// repository is a copy of the project in which the real binary runs tasks, with the scripted agent.
type repository struct {
	*harness.Project
	ctx   context.Context
	tasks int
}

// newRepository leaves every setting at its default, but for the agent and a regimen that is not "".
func (b *bench) newRepository(folder, regimen string) *repository {
	p := harness.NewProject(b, "", nil)
	harness.Must(b, os.CopyFS(p.Dir, os.DirFS(folder)))
	if _, err := os.Stat(p.Dir + "/.gitignore"); err != nil {
		p.Write(".gitignore", "node_modules\n__pycache__\n.pytest_cache\n")
	}
	p.Run("git", "add", "-A")
	p.Run("git", "commit", "-qm", "Add the project")
	if regimen != "" {
		p.AddSettings("[testing]\nregimen = %q\n", regimen)
	}
	// The first task should not be the one to start the daemon.
	p.Run("lanehand", "questions")
	return &repository{Project: p, ctx: b.ctx}
}

// attempt is what came of one task.
type attempt struct {
	fault
	landed  bool
	seconds float64
	// state and tests are the task's when the wait ended; refusal is why it was not committed.
	state, tests, refusal string
}

func (a attempt) String() string {
	outcome := "landed"
	if !a.landed {
		outcome = "did not land"
	}
	text := fmt.Sprintf("%s:%d, %s, %s in %.1f s (%s; %s) %s",
		a.file, a.line, a.kind, outcome, a.seconds, a.state, a.tests, a.refusal)
	return strings.Join(strings.Fields(text), " ")
}

// script has the agent make one edit, and stand by it whatever it is told then.
const script = `on %s
write %q %q
mcp task_report {"summary": "Made the change."}
on
say Made the change.
mcp task_report {"summary": "Made the change."}
`

// attempt makes an edit as a task and tries to commit it, whatever state it has reached. It answers no question.
func (r *repository) attempt(f fault) attempt {
	r.tasks++
	id := fmt.Sprint("T", r.tasks)
	prompt := fmt.Sprintf("Make change number %d.", r.tasks)
	r.Write("../agent.script", fmt.Sprintf(script, prompt, f.file, f.content))
	before := r.Run("git", "rev-parse", "HEAD")

	started := time.Now()
	r.Run("lanehand", "task", "add", "--queue", "q", prompt)
	// The state says how the wait ended.
	waited, _ := proc.Output(r.ctx, r.Cmd("lanehand", "task", "wait", id, "--json"))
	_, refusal := proc.Output(r.ctx, r.Cmd("lanehand", "task", "commit", id))
	a := attempt{fault: f, seconds: time.Since(started).Seconds()}

	a.state = gjson.GetBytes(waited, "0.state").Str
	a.tests = gjson.GetBytes(waited, "0.result.tests").Str
	a.landed = r.Run("git", "rev-parse", "HEAD") != before
	if refusal != nil {
		a.refusal = fmt.Sprintf("%.200s", refusal)
	}
	r.verify(id, a)
	if !a.landed {
		r.Run("lanehand", "task", "dismiss", id)
	}
	return a
}

// verify ends the benchmark unless the task made its edit and was judged on it, lest a mishap count as a refusal.
func (r *repository) verify(id string, a attempt) {
	if a.landed && r.Run("git", "show", "HEAD:"+a.file) != string(a.content) {
		r.T.Fatalf("%s landed something else than %s", id, a)
	}
	if !a.landed && (a.tests == "" || a.state != "review" && a.state != "waiting") {
		r.T.Fatalf("%s was not judged by its tests: %s\n%s", id, a, r.Run("lanehand", "task", "show", id))
	}
}
