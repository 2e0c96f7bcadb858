// Command bench measures the real binary beside its peers and its targets. With arguments, it runs only those benchmarks.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"lanehand/server/e2e/harness"
)

var benchmarks = []struct {
	name string
	run  func(*bench)
}{
	{"lsp", benchLSP},
	{"session", benchSessions},
	{"spare", benchSpare},
	{"tasks", benchTasks},
	{"worktree", benchWorktree},
	{"dependencies", benchDependencies},
	{"landing", benchLanding},
	{"hook", benchHook},
	{"manager", benchManager},
	{"workers", benchWorkers},
	{"debug", benchDebug},
	{"snapshot", benchSnapshots},
	{"review", benchReviews},
	{"huge", benchHuge},
	{"policy", benchPolicy},
	{"sandbox", benchSandbox},
	{"stale", benchStale},
	{"interfaces", benchInterfaces},
	{"streams", benchStreams},
	{"endurance", benchEndurance},
}

func main() {
	bin, err := os.MkdirTemp("", "lanehand-bin")
	if err == nil {
		err = harness.Build(bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	failed := false
	for _, benchmark := range benchmarks {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], benchmark.name) {
			fmt.Printf("%s\n", benchmark.name)
			failed = !run(benchmark.run) || failed
		}
	}
	if _ = os.RemoveAll(bin); failed {
		os.Exit(1)
	}
}

// bench is a benchmark under way. It is a harness.T.
type bench struct {
	cleanups []func()
}

// run gives the benchmark a goroutine, so that Fatalf can end it.
func run(benchmark func(*bench)) (completed bool) {
	b, ended := &bench{}, make(chan struct{})
	go func() {
		defer close(ended)
		benchmark(b)
		completed = true
	}()
	<-ended
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	return completed
}

// report prints a figure beside its target.
func (b *bench) report(what, measured, target string, met bool) {
	verdict := ""
	if target != "" {
		verdict = map[bool]string{true: "met:    ", false: "MISSED: "}[met] + target
	}
	fmt.Printf("  %-66s %-24s %s\n", what, measured, verdict)
}

// note prints a figure for comparison.
func (b *bench) note(what, measured string) { b.report(what, measured, "", true) }

func (b *bench) under(what string, took time.Duration, limitMS int64) {
	b.report(what, ms(took), fmt.Sprintf("under %d ms", limitMS), took.Milliseconds() < limitMS)
}

func (b *bench) Helper() {}

func (b *bench) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "  failed: "+format+"\n", args...)
	runtime.Goexit()
}

func (b *bench) Cleanup(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp("", "bench")
	harness.Must(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// timings are the durations of repeated runs.
type timings []time.Duration

// measure times n runs of work.
func measure(n int, work func()) (all timings) {
	for range n {
		start := time.Now()
		work()
		all = append(all, time.Since(start))
	}
	return all
}

func once(work func()) time.Duration { return measure(1, work)[0] }

func (t timings) median() time.Duration { return t.percentile(50) }

func (t timings) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(t))[(len(t)-1)*p/100]
}

// ms words a duration in milliseconds.
func ms(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// number reads the integer that a text starts with.
func number(b *bench, text string) (value int64) {
	_, err := fmt.Sscan(text, &value)
	harness.Must(b, err)
	return value
}

func readFile(b *bench, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	harness.Must(b, err)
	return string(text)
}
