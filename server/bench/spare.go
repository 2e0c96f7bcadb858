package main

import (
	"fmt"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchSpare times an editor action until its prompt goes to real Claude Code, with and without a spare agent.
func benchSpare(b *bench) {
	p := harness.NewProject(b, "on\nsay Done.\n", map[string]string{"a.txt": "text\n"})
	p.StartModel("claude")

	click := func(editor *harness.Editor) timings {
		var turn ext.Accepted
		took := measure(1, func() {
			turn = harness.Call(b, editor, ext.ActionRun, ext.Action{Request: ext.Request{Name: ext.ActionOptimize, Agent: "claude"}, Path: "a.txt"})
			for harness.Call(b, editor, ext.SessionGet, ext.SessionRef{Session: turn.Session}).State == ext.SessionStarting {
				time.Sleep(time.Millisecond)
			}
		})
		if result := harness.Call(b, editor, ext.SessionWait, turn); !strings.Contains(result.Reply, "Done.") {
			b.Fatalf("the agent did not answer: %+v", result)
		}
		return took
	}
	var cold, warm timings
	for range 5 {
		editor := p.Editor()
		harness.Call(b, editor, ext.GetState, ext.None{})
		cold = append(cold, click(editor)...)
		time.Sleep(2 * cold[len(cold)-1]) // the spare starts meanwhile
		warm = append(warm, click(editor)...)
		editor.Quit()
		harness.StopDaemons(p.Work)
	}
	b.note("click to prompt, Claude Code started cold", ms(cold.median()))
	ratio := float64(cold.median()) / float64(warm.median())
	b.report("click to prompt, with the spare", fmt.Sprintf("%s (%.0fx)", ms(warm.median()), ratio), "at least 10x as fast", ratio >= 10)
}
