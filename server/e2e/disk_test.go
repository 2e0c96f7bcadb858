//go:build e2e && linux

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

func TestE2EReadOnly(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-faults")) }

const diskAgent = `on Fill
run echo filled >> a.txt; cat /dev/zero > "$HOME/ballast"
say Last words
mcp task_report {"summary": "Filled."}
on interrupted
mcp task_report {"summary": "Resumed."}
on Job
run echo work > job.txt
mcp task_report {"summary": "Worked."}
on
run echo B > b.txt; echo C > c.txt
`

// TestE2EFullDisk runs itself again in a mount namespace of its own, where it can make small disks.
func TestE2EFullDisk(t *testing.T) {
	t.Parallel()
	if os.Getenv(harness.BuiltVariable) == "" {
		out, err := proc.Output(t.Context(), proc.Cmd{
			Argv: []string{"unshare", "--user", "--map-root-user", "--mount", os.Args[0], "-test.v", "-test.run=^TestE2EFullDisk$"},
			Env:  proc.Env(nil).With(harness.BuiltVariable + "=" + harness.Bin),
		})
		if t.Logf("%s", out); err != nil {
			t.Fatal(err)
		}
		return
	}
	t.Run("turn", func(t *testing.T) {
		d := newDisk(t)
		d.refuses("run", "Fill")
		d.refuses("review", "show", "S1")
		d.empty()
		d.Run("lanehand", "run", "--session", "S1", "more")
		d.shows(`files.#.path`, `["a.txt","b.txt","c.txt"]`, "review", "show", "S1")
		d.shows(`entries.#(text%"Last words*").kind`, "message", "session", "show", "S1")

		d.Run("lanehand", "daemon", "stop")
		d.fill(0)
		d.refuses("review", "show", "S1")
		d.empty()
		d.shows("pending", "3", "review", "show", "S1")
	})
	t.Run("task", func(t *testing.T) {
		d := newDisk(t)
		d.Run("lanehand", "task", "add", "--goal", "Both", "Fill")
		d.Run("lanehand", "task", "add", "--goal", "Both", "Job")
		d.Run("lanehand", "task", "queue", "q", "G1")
		harness.Until(t, "the board to say why", func() bool { return fullDisk.MatchString(d.Run("lanehand", "task", "list")) })
		d.empty()
		d.shows("0.result.changed", `["job.txt"]`, "task", "wait", "T2")
		d.shows("state", "failed", "task", "show", "T1")
		d.Write("../agent.script", "on\nmcp task_report {\"summary\": \"Done.\"}\n")
		d.Run("lanehand", "task", "retry", "T1")
		d.shows("0.result.changed", `["a.txt"]`, "task", "wait", "T1")
	})
	t.Run("review", func(t *testing.T) {
		d := newDisk(t)
		d.Run("lanehand", "run", "shout")
		state := func() string {
			_, hunks, _ := strings.Cut(d.Run("lanehand", "review", "show", "S1"), "\n\n")
			return hunks + d.checkout()
		}
		d.squeeze(state, "review", "reject", "S1")
		d.Run("lanehand", "undo")
		d.squeeze(state, "review", "finish", "S1", "-m", "Shout")
		d.squeeze(state, "undo")
	})
	t.Run("landing", func(t *testing.T) {
		d := newDisk(t)
		d.Run("lanehand", "task", "add", "--queue", "q", "Job")
		d.Run("lanehand", "task", "wait", "T1")
		d.squeeze(func() string {
			want := map[string]string{"1\n": "review", "2\n": "done"}[d.Run("git", "rev-list", "--count", "HEAD")]
			harness.Until(t, "the board to agree with the branch", func() bool {
				return gjson.Get(d.Run("lanehand", "task", "show", "T1", "--json"), "state").Str == want
			})
			return d.checkout()
		}, "task", "commit", "T1")
	})
	t.Run("settings", func(t *testing.T) {
		d := newDisk(t)
		d.squeeze(func() string { return d.Read(harness.UserSettings) }, "settings", "set", "commit.mode", "confirm")
	})
}

// disk is a project that has a small file system to itself.
type disk struct {
	*harness.Project
	t *testing.T
}

// mounted gives the harness a tmpfs for its folder.
type mounted struct{ *testing.T }

func (m mounted) TempDir() string {
	dir := m.T.TempDir()
	harness.Must(m, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=16m"))
	m.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

func newDisk(t *testing.T) disk {
	t.Parallel()
	p := harness.NewProject(mounted{t}, diskAgent, map[string]string{"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"})
	// The agent fills the disk from its home folder, and keeps its conversations on another.
	p.Env = p.Env.With("TMPDIR=" + t.TempDir())
	p.AddSettings("[sandbox]\nenabled = false\n[commit]\nmode = 'generated'\n[testing]\nregimen = 'none'\n")
	return disk{p, t}
}

const page = 4096

func (d disk) ballast() string { return filepath.Join(d.Env.Get("HOME"), "ballast") }

// fill leaves so many pages free.
func (d disk) fill(free int) {
	var stat unix.Statfs_t
	harness.Must(d.t, unix.Statfs(d.Work, &stat))
	_ = os.WriteFile(d.ballast(), make([]byte, (int(stat.Bavail)-free)*page), 0o600) // the daemon may have taken some since
}

func (d disk) empty() { harness.Must(d.t, os.Remove(d.ballast())) }

func (d disk) checkout() string {
	return d.Run("git", "log", "--format=%s") + d.Run("git", "status", "--short") + d.Run("git", "diff", "HEAD")
}

var fullDisk = regexp.MustCompile(`(?i)disk is full|no space left|out of diskspace|disk is not full`)

func (d disk) try(args ...string) error {
	ctx, cancel := context.WithTimeout(d.t.Context(), harness.Patience)
	defer cancel()
	err := proc.Run(ctx, d.Cmd(append([]string{"lanehand"}, args...)...))
	if err != nil && !fullDisk.MatchString(err.Error()) {
		d.t.Errorf("%q does not say that the disk is full: %v", args, err)
	}
	return err
}

func (d disk) refuses(args ...string) {
	d.t.Helper()
	if d.try(args...) == nil {
		d.t.Fatalf("%q says nothing of the full disk", args)
	}
}

func (d disk) shows(path, want string, args ...string) {
	d.t.Helper()
	if out := d.Run(append(append([]string{"lanehand"}, args...), "--json")...); gjson.Get(out, path).String() != want {
		d.t.Fatalf("%s is not %s in %s", path, want, out)
	}
}

// squeeze runs a command with ever more room, so that each of its writes is the one to fail, until it succeeds.
// A failure must change nothing, and the success must outlast the daemon.
func (d disk) squeeze(state func() string, args ...string) {
	d.t.Helper()
	before := state()
	for free := 0; ; free += 1 + free/6 {
		// A new daemon has an empty write-ahead log, and so no room to spare within it.
		d.Run("lanehand", "daemon", "stop")
		d.Run("lanehand", "questions")
		d.fill(free)
		err := d.try(args...)
		d.empty()
		after := state()
		if (err == nil) == (after == before) || err == nil && free == 0 {
			d.t.Fatalf("with %d pages free, %q gave %v, and left:\n%s\nBefore, it was:\n%s", free, args, err, after, before)
		}
		if err == nil {
			d.Run("lanehand", "daemon", "stop")
			wantText(d.t, state(), after)
			return
		}
	}
}
