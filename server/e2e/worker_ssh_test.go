//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/agents/agenttest/model"
	"lanehand/server/e2e/harness"
)

const sshScript = `on Add doubling
  shell echo 'package calc; func Double(n int) int { return 2 * n }' > double.go
  shell echo 'package calc; import ("os"; "testing")' > double_test.go
  shell echo 'func TestDouble(t *testing.T) { if Double(2) != 4 || os.Getenv("ON_WORKER") == "" { t.Fail() } }' >> double_test.go
  shell echo escaped > "$HOME/escaped"
  mcp task_report {"summary": "Added Double."}
  say Doubling is in.
on
  say Nothing to do.
`

// TestE2EWorkerOverSSH has Claude Code, which only the worker has, write a test that passes only there.
func TestE2EWorkerOverSSH(t *testing.T) {
	t.Parallel()
	p := farProject{harness.NewProject(t, sshScript, map[string]string{"go.mod": "module calc\n\ngo 1.22\n", "calc.go": "package calc\n"})}
	env, err := harness.Home(filepath.Join(p.Work, "far"))
	harness.Must(t, err)
	server, err := model.Start(filepath.Join(p.Work, "agent.script"), "")
	harness.Must(t, err)
	t.Cleanup(server.Close)
	setup, err := model.Configure("claude", env.Get("HOME"), server.URL)
	harness.Must(t, err)
	env = setup.Apply(env.With("PATH="+os.Getenv("PATH"), "ON_WORKER=1"))
	p.Env = p.Env.With("ANTHROPIC_API_KEY=" + env.Get("ANTHROPIC_API_KEY"))
	sshd := p.StartSSHD(env.Without("ANTHROPIC_API_KEY"))
	p.Write(harness.UserSettings, "agent = 'claude'\ncommit.mode = 'generated'\n"+
		"workers.far = { ssh = 'far', env = ['ANTHROPIC_API_KEY'] }\nworkers.stranger.ssh = 'stranger'\n")

	p.once(p.Fail("lanehand", "doctor", "--worker", "stranger"), "run `ssh stranger` once, and check the key")
	binaries := filepath.Join(sshd.Home, ".cache/lanehand/bin")
	p.Run("sh", "-c", `mkdir -p "$0"; cd "$0"; for n in 1 2 3 3.77; do touch -d "2020-01-0${n%.*}" lanehand-$n; done`, binaries)
	p.Run("lanehand", "queue", "set", "q", "--worker", "far")
	p.Run("lanehand", "task", "add", "Add doubling", "--queue", "q")
	p.Run("lanehand", "task", "wait", "T1")
	p.once(p.task("result.tests"), "1 passed")
	p.once(p.conversation(), "Doubling is in.")
	if p.task("result.usage.inputTokens") == "" {
		t.Error("the task has no usage")
	}
	if _, err := os.Stat(filepath.Join(sshd.Home, "escaped")); err == nil {
		t.Error("the agent has written outside its worktree")
	}
	if kept := strings.Fields(p.Run("ls", "-t", binaries)); len(kept) != 3 || kept[1] != "lanehand-3" || kept[2] != "lanehand-2" {
		t.Errorf("the worker has the binaries %q", kept)
	}
	p.Run("lanehand", "task", "commit", "T1")
	p.once(p.Run("git", "show", "main:double.go"), "2 * n")
}

func TestE2EWorkerWithAFullDisk(t *testing.T) {
	t.Parallel()
	p := farProject{harness.NewProject(t, "", nil)}
	p.Run("sh", "-c", "head -c 8000000 /dev/urandom > noise && git add noise && git commit -qm Noise")
	env, err := harness.Home(filepath.Join(p.Work, "far"))
	harness.Must(t, err)
	p.StartSSHD(env, "--size", "4000000", "--tmpfs", env.Get("HOME"))
	p.AddSettings("[workers.far]\nssh = 'far'\n[workers.ready]\nssh = 'far'\nprogram = 'lanehand'\n")

	p.once(p.Fail("lanehand", "doctor", "--worker", "far"), "Its disk is full")
	p.Run("lanehand", "queue", "set", "q", "--worker", "ready")
	p.Run("lanehand", "task", "add", "Anything", "--queue", "q")
	p.await("state", "failed")
	if detail := p.task("detail"); !strings.Contains(detail, "the worker ready") || !strings.Contains(detail, "no space left") {
		t.Fatalf("the task has failed with %q", detail)
	}
}
