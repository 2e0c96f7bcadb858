package main

import (
	"fmt"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchReviews opens and judges 5,000 hunks in a large project, through the language server.
func benchReviews(b *bench) {
	p := largeProject(b, manyFiles, "on spread\nrun cp -R ../spread/. .\non single\nrun cp ../single.txt single.txt\n")
	var before, after strings.Builder
	for i := range 500 {
		p.Write("../spread/"+largeName(i), largeText(i, " changed"))
		before.WriteString(largeText(i, ""))
		after.WriteString(largeText(i, " changed"))
	}
	p.Write("single.txt", before.String())
	p.Write("../single.txt", after.String())
	p.Run("git", "add", "single.txt")
	p.Run("git", "commit", "-qm", "One long file")

	for i, shape := range []string{"in 500 files", "in one file"} {
		id := fmt.Sprint("S", i+1)
		p.Run("lanehand", "run", []string{"spread", "single"}[i])
		p.Run("lanehand", "daemon", "stop")
		editor := p.Editor()
		harness.Call(b, editor, ext.DaemonStatus, ext.None{})
		var shown ext.Review
		opened := once(func() { shown = harness.Call(b, editor, ext.ReviewShow, ext.ReviewQuery{ID: id}) })
		if shown.Pending != 5000 {
			b.Fatalf("the review has %d hunks", shown.Pending)
		}
		b.report("5,000 hunks "+shape+": open, in a new daemon", ms(opened), "under 1 s", opened < time.Second)
		hunk := 0
		for _, verdict := range []ext.Verdict{ext.VerdictAccepted, ext.VerdictRejected} {
			took := measure(41, func() {
				hunk += 53
				harness.Call(b, editor, ext.ReviewJudge, ext.Judgement{ID: id, Verdict: verdict, Hunks: []string{fmt.Sprint("H", hunk)}, Revision: shown.Revision})
			}).median()
			b.under(fmt.Sprintf("5,000 hunks %s: one %s", shape, verdict), took, 20)
		}
		committed := once(func() { harness.Call(b, editor, ext.ReviewFinish, ext.Finish{ID: id, Message: "Change"}) })
		b.note("5,000 hunks "+shape+": commit", ms(committed))
		editor.Quit()
	}
}
