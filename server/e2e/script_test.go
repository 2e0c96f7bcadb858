// Package e2e tests the real binary with real git. Each testdata/AREA/*.txtar is one scenario; those in testdata/e2e-AREA
// need the tools of `make e2e`.
//
// A script starts in $WORK/repo, and its agent follows $WORK/agent.script. Besides testscript's own commands there are:
//
//	gitinit                 make the current folder a repository, with all its files committed
//	json PATH [VALUE]       the last standard output is one JSON value, which has VALUE (or anything) at a gjson PATH
//	until REGEXP COMMAND... run a command until its output matches
//	killdaemon              end this repository's daemon with SIGKILL
//	gone FILE               wait until the process whose id is in FILE has ended
package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "lanehand-bin")
	if err == nil {
		err = harness.Build(bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

func TestScripts(t *testing.T) {
	areas, _ := filepath.Glob("testdata/*")
	for _, area := range areas {
		if name := filepath.Base(area); !strings.HasPrefix(name, "e2e-") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, scriptParams(area))
			})
		}
	}
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{Dir: dir, RequireExplicitExec: true, Cmds: scriptCommands, Setup: func(env *testscript.Env) (err error) {
		vars, err := harness.Home(env.WorkDir)
		if err != nil {
			return err
		}
		env.Vars, env.Cd = proc.Env(env.Vars).With(vars...), filepath.Join(env.WorkDir, "repo")
		env.Defer(func() { harness.StopDaemons(env.WorkDir) })
		return os.MkdirAll(env.Cd, 0o755)
	}}
}

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"gitinit": func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m Start"))
	},
	"json": func(ts *testscript.TestScript, negated bool, args []string) {
		out := ts.ReadFile("stdout")
		if !gjson.Valid(out) {
			ts.Fatalf("standard output is not one JSON value")
		}
		got := gjson.Get(out, args[0])
		if holds := got.Exists() && (len(args) == 1 || got.String() == args[1]); holds == negated {
			ts.Fatalf("%s is %s", args[0], got.Raw)
		}
	},
	"until": func(ts *testscript.TestScript, _ bool, args []string) {
		want := regexp.MustCompile("(?m)" + args[0])
		harness.Until(scriptT{ts}, args[0], func() bool { return ts.Exec(args[1], args[2:]...) == nil && want.MatchString(ts.ReadFile("stdout")) })
	},
	"killdaemon": func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(ts.Exec("lanehand", "daemon", "status", "--json"))
		kill(scriptT{ts}, int(gjson.Get(ts.ReadFile("stdout"), "pid").Int()))
	},
	"gone": func(ts *testscript.TestScript, _ bool, args []string) {
		pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[0])))
		ts.Check(err)
		awaitEnd(scriptT{ts}, pid)
	},
}

func kill(t harness.T, pid int) {
	if pid <= 0 {
		t.Fatalf("there is no process to kill")
	}
	process, err := os.FindProcess(pid)
	harness.Must(t, err)
	harness.Must(t, process.Kill())
	awaitEnd(t, pid)
}

func awaitEnd(t harness.T, pid int) {
	harness.Until(t, fmt.Sprint("the end of process ", pid), func() bool { return !harness.Running(pid) })
}

type scriptT struct{ *testscript.TestScript }

func (scriptT) Helper()            {}
func (t scriptT) Cleanup(f func()) { t.Defer(f) }
func (t scriptT) TempDir() string  { return t.Getenv("TMPDIR") }
