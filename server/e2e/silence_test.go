//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// outlastProbes is a line of shell that takes longer than a client gives a silent daemon.
const outlastProbes = "sleep 6\n"

func TestTheDaemonListensAgainWhenItsSocketsAreRemoved(t *testing.T) {
	t.Parallel()
	// Not t.TempDir: with a path too long for a socket, the daemon would use a folder that others share.
	runtime, err := os.MkdirTemp("/tmp", "run")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
	p := harness.NewProject(t, "", nil)
	spare := filepath.Join(runtime, "spare")
	login := filepath.Join(runtime, "login")
	harness.Must(t, os.Mkdir(spare, 0o700))
	harness.Must(t, os.Mkdir(login, 0o700))
	p.Env = p.Env.With("XDG_RUNTIME_DIR="+login, "TMPDIR="+spare)
	pid := p.Attach().Info.PID
	sockets := func() (user, agents string) {
		user = p.Read(".git/lanehand/daemon.address")
		if !strings.HasPrefix(user, runtime) {
			t.Fatalf("%s is not this test's own", user)
		}
		return user, filepath.Join(filepath.Dir(user), "a", filepath.Base(user))
	}

	user, agents := sockets()
	for i, removed := range []string{user, agents, filepath.Dir(user), login} {
		// In one step, since the daemon may fill a folder again while it is being emptied.
		harness.Must(t, os.Rename(removed, filepath.Join(runtime, fmt.Sprint("gone", i))))
		if status := p.Run("lanehand", "daemon", "status", "--json"); gjson.Get(status, "pid").Int() != int64(pid) {
			t.Fatalf("without %s, the status of daemon %d is %s", removed, pid, status)
		}
		user, agents := sockets()
		for _, path := range []string{user, agents} {
			socket, err := net.Dial("unix", path)
			harness.Must(t, err)
			_ = socket.Close()
		}
	}
	harness.Must(t, os.Rename(filepath.Join(spare, filepath.Base(filepath.Dir(user))), filepath.Join(runtime, "gone")))
	p.Run("lanehand", "daemon", "stop")
	awaitEnd(t, pid)
}

// suspend stops a daemon until resume is called, or the test ends. It returns how a client is to name that daemon.
func suspend(t *testing.T, pid int) (named string, resume func()) {
	harness.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	resume = func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
	t.Cleanup(resume)
	return fmt.Sprintf("the daemon (pid %d) does not answer. If it is suspended, `kill -CONT %[1]d`", pid), resume
}

// runForBoth returns what a command writes on both its outputs.
func runForBoth(p *harness.Project, words string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	out, err := proc.Output(ctx, p.Cmd("sh", "-c", "exec lanehand "+words+" 2>&1"))
	return string(out), err
}

func TestEveryClientNamesASilentDaemon(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	pid := p.Attach().Info.PID
	named, resume := suspend(t, pid)
	editor := p.Editor()
	var commands sync.WaitGroup
	for _, words := range []string{"task list", "run go", "undo", "doctor", "daemon status", "daemon stop"} {
		commands.Go(func() {
			if out, err := runForBoth(p, words); err == nil || !strings.Contains(out, named) {
				t.Errorf("%s: %v\n%s", words, err, out)
			}
		})
	}
	commands.Wait()
	if text := editor.Await(ext.Notified.Name, "").Get("text").Str; !strings.Contains(text, named) {
		t.Errorf("the editor is told %q", text)
	}
	resume()
	if now := harness.Call(t, editor, ext.DaemonStatus, ext.None{}).PID; now != pid {
		t.Errorf("daemon %d has taken the place of %d", now, pid)
	}
}

func TestACallUnderWayNamesASilentDaemonAndOutwaitsIt(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nsay Started\nwait ../go\nsay Finished\n", nil)
	editor := p.Editor()
	pid := harness.Call(t, editor, ext.DaemonStatus, ext.None{}).PID
	p.Write("../said", "")
	ended := make(chan error, 2)
	go func() { ended <- proc.Run(t.Context(), p.Cmd("sh", "-c", "exec lanehand run go > ../said 2>&1")) }()
	harness.Until(t, "the turn", func() bool { return strings.Contains(p.Read("../said"), "Started") })

	named, resume := suspend(t, pid)
	go func() { ended <- editor.Call(t.Context(), ext.SessionList.Name, ext.None{}, nil) }()
	harness.Until(t, "the command's warning", func() bool { return strings.Contains(p.Read("../said"), named) })
	if text := editor.Await("window/showMessage", "").Get("message").Str; !strings.Contains(text, named) {
		t.Errorf("the editor is told %q", text)
	}
	resume()
	p.Write("../go", "")
	harness.Must(t, <-ended)
	harness.Must(t, <-ended)
	if said := p.Read("../said"); !strings.Contains(said, "Finished") {
		t.Errorf("the command said %q", said)
	}
}

func TestASlowStartIsNoSilence(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	git, err := p.Env.LookPath("git", p.Dir)
	harness.Must(t, err)
	// Once a daemon has the lock, the next to run git is its recovery.
	p.Write("../slow/git", fmt.Sprintf(`#!/bin/sh
if [ -e '%s/.git/lanehand/daemon.pid' ] && mkdir '%s/held' 2>/dev/null; then %sfi
exec '%s' "$@"
`, p.Dir, p.Work, outlastProbes, git))
	p.Run("chmod", "+x", "../slow/git")
	p.Env = p.Env.With("PATH=" + filepath.Join(p.Work, "slow") + ":" + p.Env.Get("PATH"))
	var starter sync.WaitGroup
	defer starter.Wait()
	starter.Go(func() {
		if out, err := runForBoth(p, "questions"); err != nil || !strings.HasPrefix(out, "No question waits on you.") {
			t.Errorf("questions: %v\n%s", err, out)
		}
	})
	harness.Until(t, "the recovery", func() bool {
		_, err := os.Stat(filepath.Join(p.Work, "held"))
		return err == nil
	})
	if out, err := runForBoth(p, "daemon status"); err != nil || !strings.HasPrefix(out, "Running as pid") {
		t.Errorf("daemon status: %v\n%s", err, out)
	}
}

func TestALongCallIsNoSilence(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", nil)
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+outlastProbes)
	p.Run("chmod", "+x", ".git/hooks/pre-commit")
	p.Write("a.txt", "a\n")
	id := harness.Call(t, p.Attach(), ext.ReviewStart, ext.NewReview{}).ID
	out, err := runForBoth(p, "review finish -m Slow "+id)
	if err != nil || !strings.Contains(out, "Committed") || strings.Contains(out, "does not answer") {
		t.Errorf("%v\n%s", err, out)
	}
}
