package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/tools/dap"
	"lanehand/server/proc"
)

const loopSource = "def main():\n    names = ['a', 'b', 'c']\n    total = 0\n    for i in range(1000):\n        total += i\n\nmain()\n"

// benchDebug steps through one program with debugpy: through the daemon, and by the same requests sent directly.
func benchDebug(b *bench) {
	const steps = 40
	python := filepath.Join(os.Getenv("LANEHAND_TOOLS"), "debugpy", "bin", "python")
	p := harness.NewProject(b, "", map[string]string{"loop.py": loopSource, "pytest.ini": "", "test_sum.py": "def test_sum():\n    got = 1 + 1\n    assert got == 3\n"})
	p.Write(harness.UserSettings, "[testing]\npython = ['"+python+"']\n")
	api := p.Attach()
	took := measure(1, func() {
		if text, err := ext.AtFailure(context.Background(), api, "test_sum"); !strings.Contains(text, "got = 2") {
			b.Fatalf("no locals: %s %v", text, err)
		}
	})
	b.report("from a failing Python test to its locals", "one call, "+ms(took.median()), "one call", true)

	harness.Call(b, api, ext.DebugStart, ext.DebugLaunch{Program: "loop.py", Breakpoints: []string{"loop.py:4"}})
	ours := measure(steps, func() {
		if len(harness.Call(b, api, ext.DebugStep, ext.DebugMove{Action: "over"}).Locals) == 0 {
			b.Fatalf("a step has no locals")
		}
	}).median()
	harness.Call(b, api, ext.DebugStop, ext.DebugRef{})

	adapter, err := proc.StartPiped(p.Cmd(python, "-m", "debugpy.adapter"))
	harness.Must(b, err)
	defer adapter.Stop()
	events := make(chan gjson.Result, 1)
	conn := dap.New(adapter.Out, adapter.In, func(name string, body gjson.Result) bool {
		if name == "initialized" || name == "stopped" {
			events <- body
		}
		return false
	})
	call := func(command string, arguments harness.Object) gjson.Result {
		body, err := conn.Call(context.Background(), command, arguments)
		harness.Must(b, err)
		return body
	}
	program := filepath.Join(p.Dir, "loop.py")
	call("initialize", harness.Object{"adapterID": "bench", "pathFormat": "path", "linesStartAt1": true})
	go func() {
		_, _ = conn.Call(context.Background(), "launch", harness.Object{"program": program, "console": "internalConsole"})
	}()
	<-events
	call("setBreakpoints", harness.Object{"source": harness.Object{"path": program}, "breakpoints": []harness.Object{{"line": 4}}})
	call("configurationDone", harness.Object{})
	thread := harness.Object{"threadId": (<-events).Get("threadId").Int()}
	theirs := measure(steps, func() {
		call("next", thread)
		<-events
		frame := call("stackTrace", thread).Get("stackFrames.0.id").Int()
		call("variables", harness.Object{"variablesReference": call("scopes", harness.Object{"frameId": frame}).Get("scopes.0.variablesReference").Int()})
	}).median()
	b.note("a step with its stack and locals, debugpy alone", ms(theirs))
	b.report("the same through Lanehand", fmt.Sprintf("%s (%.2fx)", ms(ours), float64(ours)/float64(theirs)), "within 1.5x", 2*ours <= 3*theirs)
}
