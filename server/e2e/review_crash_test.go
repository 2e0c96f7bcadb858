package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// dyingGit stands in front of git. Once a commit object exists, it kills the daemon that called it, when the count in
// the file "fuse" runs out: before the call for an odd count, and after it for an even one.
const dyingGit = `#!/bin/sh
work=${0%%/*}
tick() {
	[ -e "$work/armed" ] || return 0
	read -r left < "$work/fuse"
	echo $((left - 1)) > "$work/fuse"
	[ "$left" = 1 ] || return 0
	read -r daemon < "$work/daemon"
	rm "$work/armed"
	kill -9 "$daemon"
	exit 1
}
case "$*" in
*commit-tree*" -p "*) %[1]q "$@" && { [ ! -e "$work/daemon" ] || : > "$work/armed"; } && tick ;;
*update-ref*|*update-index*|*hash-object*) tick; %[1]q "$@" && tick ;;
*) exec %[1]q "$@" ;;
esac
`

func TestKillingTheDaemonDuringACommitLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, `on
		run sed -i.bak -e s/a/A/ -e s/e/E/ a.txt && rm a.txt.bak && echo new > new.txt`, map[string]string{"a.txt": "a\nb\nc\nd\ne\n"})
	p.Write("../wrap/git", fmt.Sprintf(dyingGit, filepath.Join(harness.Bin, "git")))
	wrap := filepath.Join(p.Work, "wrap")
	harness.Must(t, os.Chmod(filepath.Join(wrap, "git"), 0o755))
	p.Write("a.txt", "a\nb\nstagd\nd\ne\n")
	p.Run("git", "add", "a.txt")
	p.Run("lanehand", "run", "shout")
	p.Run("lanehand", "review", "reject", "S1", "H2")
	state := func() string {
		shown := p.Run("lanehand", "review", "show", "S1")
		_, hunks, _ := strings.Cut(shown, "\n\n")
		return hunks + p.Read("a.txt") + p.Run("git", "log", "-p", "--format=%s") + p.Run("git", "diff", "--cached") + p.Run("git", "status", "--porcelain")
	}
	old := state()
	p.Run("lanehand", "review", "finish", "S1", "-m", "Shout")
	finished := state()
	p.Run("lanehand", "undo")

	seen := map[string]int{}
	for fuse := 1; ; fuse++ {
		p.Write("../wrap/fuse", fmt.Sprintln(fuse))
		pid := int(gjson.Get(p.Run("lanehand", "daemon", "status", "--json"), "pid").Int())
		p.Write("../wrap/daemon", fmt.Sprintln(pid))
		finish := p.Cmd("lanehand", "review", "finish", "S1", "-m", "Shout")
		finish.Env = finish.Env.With("PATH=" + wrap + string(os.PathListSeparator) + finish.Env.Get("PATH"))
		if proc.Run(context.Background(), finish) == nil {
			break
		}
		awaitEnd(t, pid)
		now := state()
		if seen[now]++; now == finished {
			p.Run("lanehand", "undo")
		} else if now != old {
			t.Fatalf("after a kill at point %d the state is neither the old nor the new:\n%q\nThe old is:\n%q", fuse, now, old)
		}
	}
	if wantText(t, state(), finished); seen[old] == 0 || seen[finished] < 4 {
		t.Fatalf("%d kills left the old state and %d the new; some points were not reached", seen[old], seen[finished])
	}
}
