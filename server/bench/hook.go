package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchHook commits a conversation's edit in a very large project, without a pre-commit hook and with one that does nothing.
func benchHook(b *bench) {
	p := largeProject(b, 100_000, "on\nrun date +%N >> "+largeName(0)+"\n")
	p.AddSettings(plainLanding)
	api := p.Attach()
	session := harness.Call(b, api, ext.SessionNew, ext.NewSession{Mode: ext.ModeAuto}).ID
	commits := func(n int) (took timings) {
		for range n {
			converse(b, api, session, "Edit")
			// The user takes a moment to read the change.
			time.Sleep(time.Second)
			took = append(took, once(func() { harness.Call(b, api, ext.ReviewFinish, ext.Finish{ID: session, Message: "Edit"}) }))
		}
		return took
	}
	without := commits(7).median()
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\necho >> "+filepath.Join(p.Work, "ran")+"\n")
	harness.Must(b, os.Chmod(filepath.Join(p.Dir, ".git/hooks/pre-commit"), 0o755))
	all := commits(8)
	if ran := len(p.Read("../ran")); ran != len(all) {
		b.Fatalf("the hook ran %d times", ran)
	}
	with := all[1:].median()
	ratio := float64(with) / float64(without)
	b.note("100,000 files: a commit without a hook", ms(without))
	b.note("the first with one, which checks out its files", ms(all[0]))
	b.report("each later one", fmt.Sprintf("%s (%.1fx)", ms(with), ratio), "at most 2x", ratio <= 2)
}
