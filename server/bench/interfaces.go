package main

import (
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// feature is one thing to do, in each of the interfaces that has it.
type feature struct {
	name string
	// before and after are not timed.
	before, after func()
	lsp, cli, mcp func()
}

// benchInterfaces prints a Markdown table of each feature through each interface, at the usual size and at ten times that.
func benchInterfaces(b *bench) {
	names, usual := timeFeatures(b, 1)
	_, large := timeFeatures(b, 10)
	fmt.Println("  | Milliseconds, at 1x / 10x | LSP | Command line | MCP |\n  |---|---|---|---|")
	worst := 0.0
	for i, name := range names {
		cells := make([]string, len(usual[i]))
		for face, took := range usual[i] {
			if took > 0 {
				cells[face] = strings.ReplaceAll(ms(took)+" / "+ms(large[i][face]), " ms", "")
				worst = max(worst, float64(large[i][face])/float64(took))
			}
		}
		fmt.Printf("  | %s | %s |\n", name, strings.Join(cells, " | "))
	}
	b.report("the most that ten times the size costs", fmt.Sprintf("%.1fx", worst), "at most 10x", worst <= 10)
}

func timeFeatures(b *bench, scale int) (names []string, medians [][3]time.Duration) {
	d := newDriver(b, scale)
	all := d.features()
	medians = make([][3]time.Duration, len(all))
	for face := range 3 {
		if face == 2 { // from here on, a turn holds the checkout
			d.edit()
			d.tools = borrowTools(b, d.p, d.editor, harness.Call(b, d.editor, ext.SessionNew, ext.NewSession{Mode: ext.ModeAuto}).ID)
		}
		for i, f := range all {
			if work := []func(){f.lsp, f.cli, f.mcp}[face]; work != nil {
				medians[i][face] = f.time(work)
			}
		}
	}
	for _, f := range all {
		names = append(names, f.name)
	}
	d.editor.Quit()
	harness.StopDaemons(d.p.Work)
	return names, medians
}

// time leaves out the first run, and stops early when runs are long.
func (f feature) time(work func()) time.Duration {
	var all timings
	for start := time.Now(); len(all) < 4 || len(all) < 16 && time.Since(start) < 2*time.Second; {
		if f.before != nil {
			f.before()
		}
		all = append(all, once(work))
		if f.after != nil {
			f.after()
		}
	}
	return all[1:].median()
}

// driver holds a workload's three interfaces.
type driver struct {
	*bench
	p      *harness.Project
	editor *harness.Editor
	tools  *sdk.ClientSession
	// editing is the session that edits, and talking the one with the long conversation.
	editing, talking string
}

func newDriver(b *bench, scale int) *driver {
	p := workload(b, scale)
	d := &driver{bench: b, p: p, editor: p.Editor()}
	d.editing, d.talking = harness.Call(b, d.editor, ext.SessionNew, ext.NewSession{}).ID, harness.Call(b, d.editor, ext.SessionNew, ext.NewSession{}).ID
	d.turn(d.talking, "do-talk")
	for i := range usualTasks * scale {
		harness.Call(b, d.editor, ext.TaskAdd, ext.NewTask{Prompt: fmt.Sprint("Handle case ", i), Goal: fmt.Sprint("Goal ", i/10)})
	}
	p.Run("lanehand", "test")
	return d
}

func (d *driver) turn(session, text string) { converse(d.bench, d.editor, session, text) }

func (d *driver) edit() { d.turn(d.editing, "do-edit") }

func (d *driver) command(words ...string) func() {
	return func() { d.p.Run(append([]string{"lanehand"}, words...)...) }
}

func (d *driver) tool(name string, arguments harness.Object) func() {
	return func() { useTool(d.bench, d.tools, name, arguments) }
}

func request[P, R any](d *driver, method ext.Method[P, R], params P) func() {
	return func() { harness.Call(d, d.editor, method, params) }
}
