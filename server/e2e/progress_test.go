package e2e

import (
	"context"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

var slowStep = []ext.StepProgress{
	{Key: "k", Title: "Committing T3", Doing: "running the pre-commit hook"},
	{Key: "k", Title: "Committing T3", Doing: "writing files", Done: 2, Total: 5},
	{Key: "k", Title: "Committing T3", Ended: true},
}

// fakeSteps stands in for a daemon in which each finish, commit and undo sends these events to a client that watches.
// If they have no end, it hangs up in place of an answer.
func fakeSteps(t *testing.T, steps []ext.StepProgress) (*harness.Project, <-chan ext.Greeting) {
	p := harness.NewProject(t, "", nil)
	folder, err := os.MkdirTemp("", "fake")
	harness.Must(t, err)
	listener, err := net.Listen("unix", filepath.Join(folder, "s"))
	harness.Must(t, err)
	t.Cleanup(func() {
		_ = listener.Close()
		_ = os.RemoveAll(folder)
	})
	p.Write(".git/lanehand/daemon.address", listener.Addr().String())
	log := filepath.Join(p.Dir, ".git", "lanehand", "daemon.log")
	greetings := make(chan ext.Greeting, 1)
	serve := func(conn *wire.Conn) {
		var greeting ext.Greeting
		conn.Serve(func(_ context.Context, m *wire.Message) (any, error) {
			switch m.Method {
			case ext.Hello.Name:
				err := ext.Unmarshal(m.Params, &greeting)
				select {
				case greetings <- greeting:
				default:
				}
				return ext.DaemonInfo{Built: math.MaxInt64, Revision: ext.Revision, Log: log}, err
			case ext.Undo.Name, ext.ReviewFinish.Name, ext.TaskCommit.Name:
				for _, step := range steps {
					if greeting.Watch {
						_ = conn.Notify(ext.StepProgressed.Name, step)
					}
				}
				if !steps[len(steps)-1].Ended {
					return nil, conn.Close()
				}
				return harness.Object{"text": "Over", "title": "Over"}, nil
			}
			return nil, ext.Errorf(ext.UnknownMethod, "not faked")
		})
	}
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			serve(wire.New(socket, zap.NewNop()))
		}
	}()
	return p, greetings
}

func TestALogGetsFewLinesOfAStepsProgress(t *testing.T) {
	t.Parallel()
	var steps []ext.StepProgress
	for done := range 100 {
		step := ext.StepProgress{Key: "k", Title: "Undoing", Doing: "writing files", Done: done, Total: 100}
		steps = append(steps, step)
	}
	p, _ := fakeSteps(t, append(steps, slowStep[2]))
	for _, words := range []string{"undo", "review finish S1", "task commit T3"} {
		out := p.Run("sh", "-c", "lanehand --json "+words+" 2> ../log")
		if !gjson.Valid(out) || !strings.Contains(out, "Over") {
			t.Errorf("%s printed %q", words, out)
		}
		log := p.Read("../log")
		if !strings.HasPrefix(log, "Undoing: writing files, 0 of 100\n") || strings.Count(log, "\n") > len(steps)/2 {
			t.Errorf("%s logged %q", words, log)
		}
	}
}

func TestATerminalGetsOneLineOfAStepsProgress(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the terminal comes from util-linux's script")
	}
	p, greetings := fakeSteps(t, slowStep)
	cmd := p.Cmd("script", "-qec", "lanehand undo", os.DevNull)
	cmd.Env = cmd.Env.With("TERM=xterm", "SHELL=/bin/sh")
	out, err := proc.Output(t.Context(), cmd)
	harness.Must(t, err)
	seen := strings.NewReplacer("\r\x1b[K", "<clear>", "\x1b[?7l", "", "\x1b[?7h\r", "").Replace(string(out))
	const want = "<clear>Committing T3: running the pre-commit hook" +
		"<clear>Committing T3: writing files, 2 of 5<clear>Over"
	if !strings.Contains(seen, want) {
		t.Errorf("the terminal got %q", seen)
	}
	if kind := (<-greetings).Kind; kind != ext.ClientScript {
		t.Errorf("a command that takes no answers watches as a %s, which counts as someone to ask", kind)
	}
}

func TestEveryEditorGetsAStepsProgress(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		views bool
		steps []ext.StepProgress
	}{
		"with views":          {true, slowStep},
		"without views":       {false, slowStep},
		"with its end unsent": {true, slowStep[:2]},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := fakeSteps(t, c.steps)
			e := p.StartEditor("lanehand", "lsp")
			e.Initialize(harness.Object{
				"initializationOptions": harness.Object{"views": c.views},
				"capabilities":          harness.Object{"window": harness.Object{"workDoneProgress": true}},
			})
			_, _ = ext.Undo.Call(t.Context(), e, ext.UndoRef{})
			token := e.Await("window/workDoneProgress/create", "").Get("token").Str
			for _, want := range []string{
				`["begin","Committing T3","running the pre-commit hook",false]`,
				`["report","writing files, 2 of 5"]`,
				`["end"]`,
			} {
				got := e.Await("$/progress", "")
				if got.Get("token").Str != token || got.Get("value.[kind,title,message,cancellable]").Raw != want {
					t.Fatalf("got %s, want %s", got.Raw, want)
				}
			}
		})
	}
}
