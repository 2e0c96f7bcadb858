package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lanehand/coverage"
)

// event is a line that recorder/reporter.cjs writes.
type event struct {
	Type, Name, Message, Stack string
	Nesting, Line              int
	Milliseconds               float64
	Suite, Skipped             bool
}

// run is one process, which runs one file.
type run struct {
	*script
	w         *coverage.Workspace
	file, job string
}

func (language) Run(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, reporter coverage.Reporter,
) error {
	folder, err := w.Unpack(recorder)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, target := range targets {
		group.Go(func() error {
			job, err := os.MkdirTemp(w.Scratch, "node-run-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(job)
			r := &run{script: p.Detail.(*script), w: w, file: target.File, job: job}
			output, exit := r.execute(ctx, p.Dir, folder)
			if ctx.Err() == nil {
				r.report(target, output, exit, reporter)
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

func (r *run) execute(ctx context.Context, dir, recorder string) (output string, err error) {
	own := []string{
		"--require", filepath.Join(recorder, "watch.cjs"),
		"--test-reporter=" + fileURL(filepath.Join(recorder, "reporter.cjs")), r.w.Abs(r.file),
	}
	argv := slices.Concat(r.node, r.options, r.w.Settings.Args[framework], own)
	command := r.w.CommandWith(dir, r.variables, argv...)
	command.Env = command.Env.With("LANEHAND_NODE_JOB="+r.job, "NODE_V8_COVERAGE="+filepath.Join(r.job, "v8"))
	limit := cmp.Or(r.w.Settings.Timeout, coverage.DefaultTimeout)
	overdue := fmt.Errorf("stopped at the time limit of %v; raise timeout under [testing] if the file needs longer", limit)
	limited, stop := context.WithTimeoutCause(ctx, limit, overdue)
	defer stop()
	output, err = r.w.Capture(limited, command)
	return strings.TrimSpace(output), cmp.Or(context.Cause(limited), err)
}

func fileURL(file string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}

func (r *run) report(target coverage.Target, output string, exit error, reporter coverage.Reporter) {
	results, ended := r.results(output)
	failed := slices.ContainsFunc(results, func(result coverage.Result) bool { return result.Status == coverage.Failed })
	if exit != nil && !failed || !ended {
		message := "its process ended before its tests did"
		if exit != nil {
			message, _, _ = strings.Cut(exit.Error(), "\n")
		}
		failure := r.failure(1, message+"\n"+output[:min(len(output), 1000)], output)
		reporter.Broken(r.file, *failure)
		return
	}
	if len(results) == 0 {
		// Node counts a file that only has to exit well as one test.
		results = []coverage.Result{{Test: coverage.Test{File: r.file, Name: "(file)"}, Status: coverage.Passed}}
	}
	var tests []coverage.Test
	for _, result := range results {
		tests = append(tests, result.Test)
	}
	reporter.Listed(r.file, tests)
	reporter.Shared(r.file, r.trace())
	selects := target.Selects()
	for _, result := range results {
		if selects(result.Name) || result.Status == coverage.Failed {
			reporter.Finished(result, &coverage.Trace{Leans: []string{r.file}})
		}
	}
}

// results returns the tests that only suites surround: a subtest counts as part of its test. A suite ends after its tests.
func (r *run) results(output string) (results []coverage.Result, ended bool) {
	var starts []int
	ended = true
	for line := range strings.Lines(r.w.Text(filepath.Join(r.job, "events"))) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil || e.Nesting > len(starts) {
			return results, false
		}
		ended = e.Type == "end"
		if e.Type == "test:start" {
			starts = append(starts[:e.Nesting], len(results))
		} else if strings.HasPrefix(e.Type, "test:") && e.Nesting < len(starts) {
			first := min(starts[e.Nesting], len(results))
			results = append(results[:first], r.close(e, results[first:], output)...)
		}
	}
	seen := map[string]int{}
	for i, result := range results {
		seen[result.Name]++
		if count := seen[result.Name]; count > 1 {
			results[i].Name += fmt.Sprintf(" (%d)", count)
		}
	}
	return results, ended
}

// close returns what stands for a test or suite that has ended, given the results inside it.
func (r *run) close(e event, inner []coverage.Result, output string) []coverage.Result {
	cause := slices.IndexFunc(inner, func(result coverage.Result) bool { return result.Status == coverage.Failed })
	failed := e.Type == "test:fail" && !e.Skipped
	result := coverage.Result{
		Test:   coverage.Test{File: r.file, Name: e.Name, Line: e.Line},
		Status: coverage.Passed, Duration: time.Duration(e.Milliseconds * float64(time.Millisecond)),
	}
	switch {
	case failed && cause >= 0:
		result.Status, result.Failure = coverage.Failed, inner[cause].Failure
	case failed:
		result.Status, result.Failure = coverage.Failed, r.failure(e.Line, e.Message, strings.TrimSpace(e.Stack+"\n"+output))
	case e.Skipped:
		result.Status = coverage.Skipped
	}
	if !e.Suite {
		return []coverage.Result{result}
	}
	for i := range inner {
		inner[i].Name = e.Name + " > " + inner[i].Name
	}
	if failed && cause < 0 || e.Skipped && len(inner) == 0 {
		return append(inner, result)
	}
	return inner
}

var frame = regexp.MustCompile(`(?m)^\s+at (?:.*? \()?(.+):(\d+):\d+\)?(?: \{)?$`)

// ownFrame is a line of a stack that is there only because files are watched.
var ownFrame = regexp.MustCompile(`(?m)^ +at .*recorder-\w+.watch\.cjs:.*\n`)

// failure places a fault at the innermost frame that is the project's, or else at a line of the test file.
func (r *run) failure(line int, message, output string) *coverage.Failure {
	f := &coverage.Failure{Message: strings.TrimSpace(message), File: r.file, Line: line, Output: ownFrame.ReplaceAllString(output, "")}
	for _, match := range frame.FindAllStringSubmatch(output, -1) {
		if file := pathOf(match[1]); r.owns(file) {
			f.File = file
			f.Line, _ = strconv.Atoi(match[2])
			break
		}
	}
	return f
}
