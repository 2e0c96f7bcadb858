package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchDependencies starts four queues in a project with a large node_modules, beside four copies of that.
func benchDependencies(b *bench) {
	script := "on\nrun test -f node_modules/package999/lib/99.js && date +%s%N > time-${PWD##*/}.txt\n" + reportDone
	p := harness.NewProject(b, script, map[string]string{".gitignore": "node_modules\n", "package.json": "{}\n"})
	p.AddSettings(plainLanding)
	for i := range 100_000 {
		p.Write(fmt.Sprintf("node_modules/package%d/lib/%d.js", i/100, i%100), largeText(i, ""))
	}
	p.Run("sync")
	queues := []string{"q1", "q2", "q3", "q4"}
	copying := once(func() {
		p.Run("sh", "-ec", `mkdir ../copies; for name; do cp -a node_modules ../copies/$name & done; wait`, "sh", "1", "2", "3", "4")
	})
	copies := diskUse(b, p, "../copies")
	p.Run("sync")

	api := p.Attach()
	start := time.Now()
	var began timings
	for i, id := range runTasks(b, api, "Note the time", queues...) {
		harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: id})
		began = append(began, time.Unix(0, number(b, p.Read("time-"+queues[i]+".txt"))).Sub(start))
	}
	last, used := slices.Max(began), diskUse(b, p, filepath.Join(p.Work, "home/.local/share/lanehand"))
	b.note("100,000 files in node_modules: four copies at once", fmt.Sprintf("%s, %d MB", ms(copying), copies>>20))
	b.report("four queues, to the last agent's first command", fmt.Sprintf("%s (%.0fx)", ms(last), float64(copying)/float64(last)),
		"at least 10x as fast", 10*last <= copying)
	share := 100 * float64(used) / float64(copies)
	b.report("their worktrees on disk", fmt.Sprintf("%.1f MB (%.2f%%)", float64(used)/(1<<20), share), "under 5%", share < 5)
}

// diskUse counts blocks, and passes over the overlay's own folders, which nobody may read.
func diskUse(b *bench, p *harness.Project, dir string) int64 {
	return number(b, p.Run("du", "--summarize", "--block-size=1", "--exclude=work", dir))
}
