//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

func TestE2ELanding(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-landing")) }

// TestE2EUndoOnAFullDisk runs itself again in a mount namespace of its own, where it can make a small disk.
func TestE2EUndoOnAFullDisk(t *testing.T) {
	if os.Getenv(harness.BuiltVariable) == "" {
		t.Parallel()
		unshare := []string{"unshare", "--user", "--map-root-user", "--mount"}
		out, err := proc.Output(t.Context(), proc.Cmd{
			Argv: append(unshare, os.Args[0], "-test.v", "-test.run=^TestE2EUndoOnAFullDisk$"),
			Env:  proc.Env(nil).With(harness.BuiltVariable + "=" + harness.Bin),
		})
		t.Logf("%s", out)
		harness.Must(t, err)
		return
	}
	d := newDisk(t)
	// The review of a large new file needs room, where taking the file away needs hardly any.
	d.Write("../agent.script", "on\nrun seq 100000 > job.txt\nmcp task_report {\"summary\": \"Counted.\"}\n")
	d.Run("lanehand", "task", "add", "--queue", "q", "Job")
	d.Run("lanehand", "task", "wait", "T1")
	d.Run("lanehand", "task", "commit", "T1")
	landed := d.checkout()

	for free := 0; ; free += 1 + free/4 {
		// A new daemon has an empty write-ahead log, and so no room to spare within it.
		d.Run("lanehand", "daemon", "stop")
		d.Run("lanehand", "questions")
		d.fill(free)
		err := d.try("undo")
		d.empty()
		outcome := fmt.Sprintf("with %d pages free, undo gave %v", free, err)
		if err == nil {
			t.Log(outcome)
			break
		}
		if d.checkout() != landed {
			t.Fatalf("%s, and left:\n%.500s", outcome, d.checkout())
		}
		d.shows("state", "done", "task", "show", "T1")
	}
	wantText(t, strings.TrimSpace(d.checkout()), "Start")
	d.shows("state", "review", "task", "show", "T1")
	d.shows("files.#.path", `["job.txt"]`, "review", "show", "T1")
}
