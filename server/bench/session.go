package main

import (
	"fmt"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchSessions relays a burst from the scripted agent, through the daemon and the language server, to an editor.
func benchSessions(b *bench) {
	const updates = 200_000
	p := harness.NewProject(b, fmt.Sprintf("on burst\nburst %d\non\nsay ready\n", updates), nil)
	editor := p.Editor()
	session := harness.Call(b, editor, ext.SessionNew, ext.NewSession{}).ID
	turn := func(text string) { converse(b, editor, session, text) }
	turn("start")
	b.note("a whole short turn, with its snapshots, over LSP", ms(measure(20, func() { turn("again") }).median()))

	var want strings.Builder
	for i := range updates {
		want.WriteString(strconv.Itoa(i+1) + "\n")
	}
	rate := func(what string, relay func() string) {
		var got string
		perSecond := updates / once(func() { got = relay() }).Seconds()
		if !strings.Contains(got, want.String()) {
			b.Fatalf("updates were lost on the way to %s", what)
		}
		b.report("updates relayed to "+what+", none lost", fmt.Sprintf("%.0f a second", perSecond), "50,000 a second", perSecond >= 50_000)
	}
	rate("an editor", func() string {
		turn("burst")
		last := harness.Call(b, editor, ext.SessionEntries, ext.EntryRange{Session: session, Limit: 1}).Entries[0]
		return harness.Call(b, editor, ext.SessionEntry, ext.EntryRef{Session: session, Index: last.Index}).Text
	})
	rate("the command line", func() string { return p.Run("lanehand", "run", "--session", session, "burst") })
}

// converse runs one turn to its end.
func converse(b *bench, api ext.Client, session, text string) {
	harness.Call(b, api, ext.SessionWait, harness.Call(b, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: text}))
}
