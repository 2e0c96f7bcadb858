package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchLSP asks gopls and Lanehand for the code actions of one diagnostic in one real file: Go's own flag package.
func benchLSP(b *bench) {
	p := harness.NewProject(b, "", map[string]string{"go.mod": "module example.com/flag\n\ngo 1.22\n"})
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(p.Run("go", "env", "GOROOT")), "src", "flag", "flag.go"))
	harness.Must(b, err)
	p.Write("flag.go", string(source)+"\nfunc broken() int { return missing }\n")

	gopls := p.StartEditor(filepath.Join(os.Getenv("LANEHAND_TOOLS"), "gopls", "bin", "gopls"))
	gopls.Initialize(nil)
	gopls.Open("flag.go", "go")
	diagnostic := gopls.Await("textDocument/publishDiagnostics", "diagnostics.#>0").Get("diagnostics.0")
	request := harness.Object{
		"textDocument": harness.Object{"uri": gopls.URI("flag.go")}, "range": diagnostic.Get("range").Value(),
		"context": harness.Object{"diagnostics": []any{diagnostic.Value()}},
	}
	ours := p.Editor()
	ours.Open("flag.go", "go")
	daemon := harness.Call(b, ours, ext.DaemonStatus, ext.None{})
	harness.Call(b, ours, ext.GetState, ext.None{})

	ask := func(editor *harness.Editor) time.Duration {
		return measure(500, func() {
			if len(editor.Request("textDocument/codeAction", request).Array()) == 0 {
				b.Fatalf("no code action was offered")
			}
		}).median()
	}
	theirs, mine := ask(gopls), ask(ours)
	b.report("codeAction, gopls", ms(theirs), "", true)
	b.report("codeAction, Lanehand", fmt.Sprintf("%s (%.0fx)", ms(mine), float64(theirs)/float64(mine)), "at least 3x as fast", 3*mine <= theirs)

	theirMemory, myMemory := harness.Resident(gopls.PID), harness.Resident(ours.PID)+harness.Resident(daemon.PID)
	b.report("resident memory, gopls", fmt.Sprintf("%d MB", theirMemory>>20), "", true)
	b.report("resident memory, forwarder plus daemon", fmt.Sprintf("%d MB (%.0f%%)", myMemory>>20, 100*float64(myMemory)/float64(theirMemory)),
		"at most 20%", 5*myMemory <= theirMemory)

	command := measure(50, func() { p.Run("lanehand", "session", "list") }).median()
	b.report("a command against a running daemon", ms(command), "under 20 ms", command < 20*time.Millisecond)
	ours.Quit()
	var cold timings
	for range 10 {
		harness.StopDaemons(p.Work)
		var editor *harness.Editor
		cold = append(cold, measure(1, func() { editor = p.Editor() })...)
		harness.Call(b, editor, ext.DaemonStatus, ext.None{})
		editor.Quit()
	}
	b.report("process start to the reply to initialize, with no daemon", ms(cold.median()), "under 50 ms", cold.median() < 50*time.Millisecond)
}
