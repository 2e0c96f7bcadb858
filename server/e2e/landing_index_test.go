package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// watchfulGit stands in front of git. Right after the call that moves main, it runs a command in the checkout, once.
const watchfulGit = `#!/bin/sh
git=%q
case "$*" in
*update-ref*) "$git" "$@" || exit ;;
*) exec "$git" "$@" ;;
esac
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
cd %q
if [ "$("$git" rev-parse main)" != "$(cat ../tip)" ] && [ ! -e ../meanwhile ]; then
	{ %s; } > ../meanwhile 2>&1 < /dev/null
fi
exit 0
`

// runInterrupted runs lanehand, and a shell command at the moment when the branch has moved.
func (f landingFixture) runInterrupted(meanwhile string, args ...string) error {
	f.Write("../tip", f.Run("git", "rev-parse", "main"))
	wrapper := fmt.Sprintf(watchfulGit, filepath.Join(harness.Bin, "git"), f.Dir, meanwhile)
	writeProgram(f.Project, "../wrap/git", wrapper)
	cmd := f.Cmd(append([]string{"lanehand"}, args...)...)
	cmd.Env = cmd.Env.With("PATH=" + filepath.Join(f.Work, "wrap") + string(os.PathListSeparator) + f.Env.Get("PATH"))
	return proc.Run(f.t.Context(), cmd)
}

func TestAPlainCommitCannotComeBetweenTheBranchAndTheIndex(t *testing.T) {
	t.Parallel()
	interrupt := func(f landingFixture, args ...string) {
		f.Write("mine.txt", "mine\n")
		f.Run("git", "add", "mine.txt")
		harness.Must(f.t, f.runInterrupted(`"$git" commit -m Mine`, args...))
		wantIn(f.t, f.Read("../meanwhile"), "index.lock")

		f.Run("git", "commit", "--allow-empty", "-m", "Mine")
		wantText(f.t, f.Run("git", "log", "--grep=Mine", "--format=", "--name-only"), "mine.txt\n")
	}
	for _, id := range []string{"T1", "S1"} {
		t.Run("finish-"+id, func(t *testing.T) {
			f := newLandingFixture(t, id)
			interrupt(f, "review", "finish", id)
			f.wantBranch(2, afterLanding)
		})
	}
	t.Run("undo", func(t *testing.T) {
		f := newLandingFixture(t, "T1")
		f.finish().wantSuccess()
		interrupt(f, "undo")
		f.wantBranch(1, beforeLanding)
	})
}

// killWithTheIndexLocked commits the task, and kills the daemon when only the branch has moved.
func (f landingFixture) killWithTheIndexLocked() {
	f.t.Helper()
	pid := f.Attach().Info.PID
	if f.runInterrupted(fmt.Sprint("kill -9 ", pid), "task", "commit", "T1") == nil {
		f.t.Fatal("the commit ended before the daemon was killed")
	}
	awaitEnd(f.t, pid)
	if !pathExists(f.Dir, ".git", "index.lock") {
		f.t.Fatal("the branch moved while the index was not locked")
	}
}

func TestTheNextDaemonRemovesItsOwnIndexLock(t *testing.T) {
	f := newLandingFixture(t, "T1")
	f.killWithTheIndexLocked()

	f.api = f.Attach()
	f.wantState(ext.TaskDone)
	if pathExists(f.Dir, ".git", "index.lock") {
		t.Error("the stale lock is still there")
	}
	f.wantBranch(1, afterLanding)
}

func TestTheNextDaemonLeavesAnotherIndexLockAlone(t *testing.T) {
	f := newLandingFixture(t, "T1")
	f.killWithTheIndexLocked()
	// The user removes the stale lock, as git tells them to, and their next git command takes its own.
	lock := filepath.Join(f.Dir, ".git", "index.lock")
	harness.Must(t, os.Remove(lock))
	f.Write(".git/index.lock", "")

	f.Run("lanehand", "task", "list")
	f.Run("lanehand", "daemon", "stop")
	wantText(t, f.Read(".git/index.lock"), "")

	harness.Must(t, os.Remove(lock))
	f.api = f.Attach()
	f.wantState(ext.TaskDone)
	f.wantBranch(1, afterLanding)
}
