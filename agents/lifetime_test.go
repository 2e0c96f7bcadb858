//go:build unix

package agents_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lanehand/agents"
	"lanehand/server/proc"
)

func pidIn(t *testing.T, path string) int {
	t.Helper()
	waitUntil(t, func() bool { _, err := os.Stat(path); return err == nil })
	pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, path)))
	must(t, err)
	return pid
}

func running(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestAChildHoldsNoTurnAndEndsWithTheSession(t *testing.T) {
	launch := scripted(t, "mine", "on\nchild pid\nsay Started.")
	agent := open(t, launch)
	equal(t, "answer", answer(t, agent, "go"), "Started.\n")
	child := pidIn(t, filepath.Join(launch.Dir, "pid"))
	equal(t, "running between turns", running(child), true)
	agent.Close()
	waitUntil(t, func() bool { return !running(child) })
}

func TestAnExitIsSeenThoughAChildHoldsThePipes(t *testing.T) {
	_, err := open(t, scripted(t, "mine", "on\nchild pid\nexit 5 crashed")).Prompt(t.Context(), agents.Prompt{})
	failsWith(t, err, agents.ErrExited, "status 5", "crashed")
}

func TestChildrenEndAfterACrashOfOurs(t *testing.T) {
	launch := scripted(t, "mine", "on\nchild pid\nrun echo $PPID > new && mv new agent-pid; sleep 600")
	// Detach adds no keeper of its own, which would clean up in place of the one under test.
	_, _, err := proc.Detach(proc.Cmd{Argv: append([]string{"host"}, launch.Profile.Command...), Dir: launch.Dir, Env: launch.Env})
	must(t, err)
	host := pidIn(t, filepath.Join(launch.Dir, "host-pid"))
	agent, child := pidIn(t, filepath.Join(launch.Dir, "agent-pid")), pidIn(t, filepath.Join(launch.Dir, "pid"))
	must(t, syscall.Kill(host, syscall.SIGKILL))
	waitUntil(t, func() bool { return !running(agent) && !running(child) })
}

func TestCancelSettlesAPendingPermission(t *testing.T) {
	launch := scripted(t, "mine", "on write\nwrite file text\non\nsay Alive.")
	agent := open(t, launch)
	ctx, cancel := context.WithCancel(t.Context())
	// The person never answers, and the handler does not even heed its context.
	r := &recorder{permit: func(context.Context, agents.Permission) agents.Decision {
		cancel()
		<-t.Context().Done()
		return agents.Allow
	}}
	agent.Attach(r)
	result, err := agent.Prompt(ctx, agents.Prompt{Text: "write"})
	must(t, err)
	equal(t, "ends", []any{result.Stop, lastOf[agents.ToolCall](r).Status}, []any{agents.StopCancelled, agents.Cancelled})
	equal(t, "next turn", answer(t, agent, "go"), "Alive.\n")
	_, err = os.Stat(filepath.Join(launch.Dir, "file"))
	failsWith(t, err, os.ErrNotExist)
}

func TestAnExitSettlesAPendingPermission(t *testing.T) {
	agent := open(t, scripted(t, "mine", "on\nask true"))
	withdrawn := make(chan struct{})
	agent.Attach(&recorder{permit: func(ctx context.Context, _ agents.Permission) agents.Decision {
		_ = syscall.Kill(proc.Descendants(agent.PID())[0], syscall.SIGKILL)
		<-ctx.Done()
		close(withdrawn)
		return agents.Deny
	}})
	_, err := agent.Prompt(t.Context(), agents.Prompt{})
	failsWith(t, err, agents.ErrExited, "status 137")
	<-withdrawn
}

func TestAnAgentThatIgnoresCancelIsEnded(t *testing.T) {
	launch := scripted(t, "mine", "on\nfreeze")
	launch.CancelGrace = time.Millisecond
	agent := open(t, launch)
	r := &recorder{watch: func(agents.Event) { agent.Cancel() }}
	equal(t, "stop", play(t, agent, r, "go").Stop, agents.StopCancelled)
	select {
	case <-agent.Done():
	default:
		t.Error("the turn is over while the agent can still write")
	}
}

func TestAPromptCancelledBeforehandIsNotSent(t *testing.T) {
	agent := open(t, scripted(t, "mine", "on\nsay-history"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := agent.Prompt(ctx, agents.Prompt{Text: "never"})
	must(t, err)
	equal(t, "stop", result.Stop, agents.StopCancelled)
	equal(t, "history", answer(t, agent, "go"), "history: \n")
}
