package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

const landingAgent = `on commit message
say Shout at both ends
on More
run echo more > more.txt
mcp task_report {"summary": "Added more."}
on Job
run printf 'ONE\n2\n3\n4\nFIVE\n' > a.txt
mcp task_report {"summary": "Shouted."}
on Talk
run printf 'ONE\n2\n3\n4\nFIVE\n' > a.txt
`

// The file a.txt without the agent's two hunks, and with them.
const (
	beforeLanding = "one\n2\n3\n4\nfive\n"
	afterLanding  = "ONE\n2\n3\n4\nFIVE\n"
)

// landingFixture is a project with one change in review: the task T1, or the conversation S1.
type landingFixture struct {
	*harness.Project
	t   *testing.T
	api ext.Client
	id  string
}

func newLandingFixture(t *testing.T, id string) landingFixture {
	t.Parallel()
	p := harness.NewProject(t, landingAgent, map[string]string{"a.txt": beforeLanding})
	p.AddSettings("[testing]\nregimen = 'none'\n")
	if id == "S1" {
		p.Run("lanehand", "run", "Talk")
	} else {
		p.Run("lanehand", "task", "add", "--queue", "q", "Job")
		p.Run("lanehand", "task", "wait", id)
	}
	return landingFixture{Project: p, t: t, api: p.Attach(), id: id}
}

func (f landingFixture) wantState(want ext.TaskState) {
	f.t.Helper()
	task := harness.Call(f.t, f.api, ext.TaskGet, ext.TaskRef{ID: f.id})
	if task.State != want {
		f.t.Errorf("%s is in the state %s, not %s", f.id, task.State, want)
	}
}

// wantBranch checks the number of commits after the first, and that branch, index and files all hold this a.txt.
func (f landingFixture) wantBranch(commits int, text string) {
	f.t.Helper()
	const form = "%d commits, a.txt %q, status %q"
	count := strings.Count(f.Run("git", "rev-list", "main"), "\n") - 1
	got := fmt.Sprintf(form, count, f.Run("git", "show", "main:a.txt"), f.Run("git", "status", "--short"))
	want := fmt.Sprintf(form, commits, text, "")
	if got != want {
		f.t.Errorf("the branch has %s; want %s", got, want)
	}
}

func (f landingFixture) finish() *callInFlight[ext.Finished] {
	return startCall(f.t, f.api, ext.ReviewFinish, ext.Finish{ID: f.id})
}

// callInFlight is a request whose answer is read later. result and err are set once ended is closed.
type callInFlight[R any] struct {
	t      *testing.T
	name   string
	ended  chan struct{}
	result R
	err    error
}

func startCall[P, R any](t *testing.T, api ext.Client, method ext.Method[P, R], params P) *callInFlight[R] {
	call := &callInFlight[R]{t: t, name: method.Name, ended: make(chan struct{})}
	go func() {
		defer close(call.ended)
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		defer cancel()
		call.result, call.err = method.Call(ctx, api, params)
	}()
	return call
}

// wantWaiting gives a wrong answer the time to come. A slow machine can hide a fault here, but not invent one.
func (c *callInFlight[R]) wantWaiting() {
	c.t.Helper()
	select {
	case <-c.ended:
		c.t.Errorf("%s did not wait; it gave %+v and the error %v", c.name, c.result, c.err)
	case <-time.After(500 * time.Millisecond):
	}
}

func (c *callInFlight[R]) wantSuccess() R {
	c.t.Helper()
	<-c.ended
	if c.err != nil {
		c.t.Fatalf("%s: %v", c.name, c.err)
	}
	return c.result
}

// holdingHook gives up after two minutes, or once the test's folder is gone.
const holdingHook = `#!/bin/sh
work=%q
: > "$work/hook-started"
for _ in $(seq 6000); do
	if [ -e "$work/hook-released" ] || [ ! -e "$work/hook-started" ]; then exit 0; fi
	sleep 0.02
done
exit 1
`

// finishUpTo starts to commit the review, and returns once a hook runs. The hook runs until it is released.
func (f landingFixture) finishUpTo(hook string) *callInFlight[ext.Finished] {
	f.t.Helper()
	writeProgram(f.Project, ".git/hooks/"+hook, fmt.Sprintf(holdingHook, f.Work))
	f.t.Cleanup(f.releaseHook)
	finish := f.finish()
	harness.Until(f.t, "the "+hook+" hook", func() bool { return pathExists(f.Work, "hook-started") })
	return finish
}

func (f landingFixture) releaseHook() { f.Write("../hook-released", "") }

func writeProgram(p *harness.Project, name, text string) {
	p.Write(name, text)
	harness.Must(p.T, os.Chmod(filepath.Join(p.Dir, name), 0o755))
}

func pathExists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}
