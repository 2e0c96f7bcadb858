package main

import (
	"fmt"
	"strings"
	"time"

	"lanehand/server/e2e/harness"
)

// benchStale times `lanehand test --stale --list` on a generated Go module, with its daemon running.
func benchStale(b *bench) {
	const packages, pairs, runs = 5, 500, 31
	source := func(i, value int) string {
		return fmt.Sprintf("package p\n\nfunc F%d(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n + %d\n}\n", i, value)
	}
	files := map[string]string{"go.mod": "module large\n\ngo 1.22\n"}
	for i := range packages * pairs {
		name := fmt.Sprintf("p%d/f%d", i/pairs, i)
		files[name+".go"] = source(i, 1)
		files[name+"_test.go"] = fmt.Sprintf("package p\n\nimport \"testing\"\n\nfunc TestF%d(t *testing.T) { F%[1]d(1) }\n", i)
	}
	p := harness.NewProject(b, "", files)
	for i := range packages {
		p.Run("lanehand", "test", fmt.Sprint("p", i))
	}
	query := func(what string, stale int, before func(run int)) {
		var all timings
		for run := range runs {
			before(run)
			all = append(all, measure(1, func() {
				if out, want := p.Run("lanehand", "test", "--stale", "--list"), fmt.Sprintf("%d tests, %d stale", packages*pairs, stale); !strings.Contains(out, want) {
					b.Fatalf("want %s, got %s", want, out)
				}
			})...)
		}
		b.report("the stale query on 5,000 files, "+what, ms(all.median()), "50 ms", all.median() <= 50*time.Millisecond)
	}
	query("with nothing changed", 0, func(int) {})
	query("after a new edit", 1, func(run int) { p.Write("p0/f0.go", source(0, run+2)) })
	cold := measure(5, func() {
		p.Run("lanehand", "daemon", "stop")
		p.Run("lanehand", "test", "--stale", "--list")
	})
	b.note("the same, stopping and starting the daemon first", ms(cold.median()))
}
