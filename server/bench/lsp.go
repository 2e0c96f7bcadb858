package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/wire"
)

// benchLSP asks gopls and Lanehand for the code actions of one diagnostic in one real file: Go's own flag package.
func benchLSP(b *bench) {
	p := harness.NewProject(b, "", map[string]string{"go.mod": "module example.com/flag\n\ngo 1.22\n"})
	source := readFile(b, strings.TrimSpace(p.Run("go", "env", "GOROOT")), "src", "flag", "flag.go")
	p.Write("flag.go", source+"\nfunc broken() int { return missing }\n")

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
	b.note("codeAction, gopls", ms(theirs))
	b.report("codeAction, Lanehand", fmt.Sprintf("%s (%.0fx)", ms(mine), float64(theirs)/float64(mine)), "at least 3x as fast", 3*mine <= theirs)

	theirMemory, myMemory := harness.Resident(gopls.PID), harness.Resident(ours.PID)+harness.Resident(daemon.PID)
	b.note("resident memory, gopls", fmt.Sprintf("%d MB", theirMemory>>20))
	b.report("resident memory, forwarder plus daemon", fmt.Sprintf("%d MB (%.0f%%)", myMemory>>20, 100*float64(myMemory)/float64(theirMemory)),
		"at most 20%", 5*myMemory <= theirMemory)

	gopls.Quit() // or it would analyse the long file meanwhile
	benchCrowdedFile(b, p, ours)
	command := measure(50, func() { p.Run("lanehand", "session", "list") }).median()
	b.under("a command against a running daemon", command, 20)
	ours.Quit()
	var cold timings
	for range 10 {
		harness.StopDaemons(p.Work)
		var editor *harness.Editor
		cold = append(cold, once(func() { editor = p.Editor() }))
		harness.Call(b, editor, ext.DaemonStatus, ext.None{})
		editor.Quit()
	}
	b.under("process start to the reply to initialize, with no daemon", cold.median(), 50)
}

// benchCrowdedFile selects all of a long file, so that each request carries every diagnostic.
func benchCrowdedFile(b *bench, p *harness.Project, editor *harness.Editor) {
	const lines, problems = 50_000, 1000
	p.Write("long.go", strings.Repeat("var _ = missing // a line of a long file\n", lines))
	editor.Open("long.go", "go")
	var diagnostics []harness.Object
	for line := 0; line < lines; line += lines / problems {
		diagnostics = append(diagnostics, harness.Object{"range": harness.Range(line, 8, line, 15), "severity": 1, "source": "compiler", "message": "undefined: missing"})
	}
	for _, c := range []struct {
		name        string
		last        int
		diagnostics []harness.Object
	}{{"at the cursor", 0, diagnostics[:1]}, {"with all selected", lines, diagnostics}} {
		request, err := ext.Marshal(harness.Object{
			"textDocument": harness.Object{"uri": editor.URI("long.go")}, "range": harness.Range(0, 8, c.last, 15), "context": harness.Object{"diagnostics": c.diagnostics},
		})
		harness.Must(b, err)
		p99 := measure(1000, func() { editor.Request("textDocument/codeAction", wire.Raw(request)) }).percentile(99)
		b.under("codeAction on 50,000 lines with 1,000 diagnostics, "+c.name+", 99th percentile", p99, 2)
	}
}
