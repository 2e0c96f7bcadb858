package rust

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"lanehand/coverage"
)

// run is one listing or run of a project.
type run struct {
	*build
	reporter   coverage.Reporter
	holdsTests map[string]bool
	// sources holds a func() *parsed for each absolute path.
	sources sync.Map
	// watcher is the library that tests are run with, if any.
	watcher string
}

func (l *language) Run(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, reporter coverage.Reporter,
) error {
	lock := filepath.Join(w.Abs(p.Dir), lockFile)
	data := coverage.Trace{Reads: []string{lock}}
	if !coverage.Exists(lock) {
		data.Writes = []string{lock}
	}
	return l.withTests(ctx, w, p, targets, reporter, func(r *run, tests []test) error {
		reporter.Shared(dataKey, data)
		reporter.Shared(dataKey, r.data())
		reporter.Shared(environmentKey, coverage.Trace{Variables: w.EveryVariable()})
		reporter.Shared(sourcesKey, coverage.Trace{Reads: p.TestFiles, Trees: []string{"."}})
		r.watcher = r.buildWatcher(ctx)
		isExample := func(t test) bool { return t.program == nil }
		r.runTests(ctx, slices.DeleteFunc(slices.Clone(tests), isExample))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return r.runDocs(ctx, slices.DeleteFunc(tests, func(t test) bool { return !isExample(t) }))
	})
}

// runTests runs tests side by side, each thread through a launcher of its own.
func (r *run) runTests(ctx context.Context, tests []test) {
	pending := make(chan int, len(tests))
	for i := range tests {
		pending <- i
	}
	close(pending)
	var threads sync.WaitGroup
	for range min(r.threads(tests), len(tests)) {
		threads.Go(func() {
			l := &launcher{w: r.w}
			defer l.close()
			for i := range pending {
				if ctx.Err() == nil {
					r.runTest(ctx, l, tests[i], filepath.Join(r.job, strconv.Itoa(i)))
				}
			}
		})
	}
	threads.Wait()
}

// withTests builds a project, reports its tests, and calls use with those that the targets ask for.
func (l *language) withTests(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, reporter coverage.Reporter,
	use func(*run, []test) error,
) error {
	b, err := openBuild(ctx, w, p.Detail.(*cargo))
	if err != nil {
		return err
	}
	defer b.close()
	r := &run{build: b, reporter: reporter, holdsTests: map[string]bool{}}
	for _, file := range p.TestFiles {
		r.holdsTests[file] = true
	}
	tests, err := r.list(ctx)
	if err != nil {
		return err
	}
	if len(b.faults) > 0 {
		for _, target := range targets {
			own := slices.IndexFunc(b.faults, func(f coverage.Failure) bool { return w.Rel(f.File) == target.File })
			reporter.Broken(target.File, b.faults[max(0, own)])
		}
		return nil
	}
	return use(r, l.choose(r, tests, targets))
}

// choose lists every file, since an edit to one can give another tests, as a new "mod" does. Those run too.
func (l *language) choose(r *run, tests []test, targets []coverage.Target) []test {
	byFile := map[string][]coverage.Test{}
	for _, t := range tests {
		byFile[t.File] = append(byFile[t.File], t.Test)
	}
	selects := map[string]func(string) bool{}
	for file := range r.holdsTests {
		r.reporter.Listed(file, byFile[file])
		version := sha256.Sum256([]byte(file + "\x00" + r.w.Text(file)))
		if before, known := l.listed.Swap(version, byFile[file]); known {
			selects[file] = func(name string) bool {
				return !slices.ContainsFunc(before.([]coverage.Test), func(t coverage.Test) bool { return t.Name == name })
			}
		}
	}
	for _, target := range targets {
		selects[target.File] = target.Selects()
	}
	return slices.DeleteFunc(tests, func(t test) bool { return selects[t.File] == nil || !selects[t.File](t.Name) })
}

// threads is how many tests run at once. Tests that take turns through a lock in memory cannot see each other here.
func (r *run) threads(tests []test) int {
	_, args := r.arguments()
	var env []string
	if len(tests) > 0 && tests[0].program != nil {
		env = slices.Concat(tests[0].program.env, r.w.Env.Without())
	}
	asked := regexp.MustCompile(`(?:--test-threads[= ]|RUST_TEST_THREADS=)([1-9]\d*)`)
	if match := asked.FindStringSubmatch(strings.Join(slices.Concat(args, env), " ")); match != nil {
		count, _ := strconv.Atoi(match[1])
		return count
	}
	if strings.Contains(r.w.Text(filepath.Join(r.Root, lockFile)), `"serial_test"`) {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

var (
	statuses = map[string]coverage.Status{"ok": coverage.Passed, "FAILED": coverage.Failed, "ignored": coverage.Skipped}
	summary  = regexp.MustCompile(`test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored`)
	panicked = regexp.MustCompile(`(?s)panicked at ([^\n]+):(\d+):\d+:\n(.*?)(?:\nnote: |\nstack backtrace|\n\n|\nFAILED|\ntest |$)`)
)

// runTest runs one test in a process of its own. Its profiles are named after stem.
func (r *run) runTest(ctx context.Context, l *launcher, t test, stem string) {
	var args []string
	if t.filter != "" {
		_, own := r.arguments()
		own = slices.DeleteFunc(slices.Clone(own), func(arg string) bool { return !strings.HasSuffix(arg, "ignored") })
		args = append(own, "--exact", t.filter, "--nocapture", "--color=never")
	}
	r.reporter.Started(t.Test)
	started := time.Now()
	output, exit := l.run(ctx, r.watched(t.program.command(stem+"-%p.profraw", args...), stem))
	if ctx.Err() != nil {
		return
	}
	result := coverage.Result{Test: t.Test, Status: coverage.Passed, Duration: time.Since(started)}
	counts := summary.FindAllStringSubmatch(output, -1)
	switch {
	case t.filter != "" && counts == nil:
		ended := fmt.Errorf("the test's process ended before the test did: %w", cmp.Or(exit, errNoResult))
		result.Status, result.Failure = coverage.Failed, r.failure(t, output, ended)
	case exit != nil:
		result.Status, result.Failure = coverage.Failed, r.failure(t, output, nil)
	case t.filter != "" && counts[len(counts)-1][1] == "0":
		result.Status = coverage.Skipped
	}
	r.reporter.Finished(result, r.trace(t, stem, strings.Contains(output, "panicked at")))
}

// harness matches what the standard runner prints around a test's own words.
var harness = regexp.MustCompile(`(?m)^(running 1 test$|test \S+ (- should panic )?\.\.\. (FAILED)?|FAILED$|failures:(\n    \S+)?$|` +
	`---- .* ----$|test result: .*)\n*`)

var errNoResult = errors.New("it exited with no result")

func (r *run) failure(t test, output string, cause error) *coverage.Failure {
	f := &coverage.Failure{File: t.File, Line: t.Line, Output: strings.TrimSpace(output)}
	f.Message = strings.TrimSpace(harness.ReplaceAllString(f.Output, ""))
	if panics := panicked.FindAllStringSubmatch(output, -1); panics != nil {
		last := panics[len(panics)-1]
		f.Message = strings.TrimSpace(last[3])
		if file := r.abs(last[1]); coverage.Within(r.w.Root, file) {
			f.File = file
			f.Line, _ = strconv.Atoi(last[2])
		}
	}
	if cause != nil {
		f.Message = cause.Error() + "\n" + f.Message
	}
	return f
}
