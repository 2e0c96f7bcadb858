package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"lanehand/coverage"
)

// run is one run of the build tool.
type run struct {
	*index
	reporter coverage.Reporter
	job      string
	targets  map[string]coverage.Target
	// machines are the JVMs that have reported, by their log.
	machines map[string]*machine
	// results has every test that ran, asked for or not, in the order of ran.
	results map[string]*coverage.Result
	ran     []string
	// trouble is the first thing that went wrong and belongs to no test.
	trouble error
	// ignored is findIgnored, called once.
	ignored func() []string
}

const (
	pollEvery = 100 * time.Millisecond
	// longestList bounds the argument that names classes. Beyond it, all run.
	longestList = 6000
)

func (l *language) Run(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, reporter coverage.Reporter,
) error {
	r := &run{
		index: newIndex(w, p), reporter: reporter,
		targets: map[string]coverage.Target{}, machines: map[string]*machine{}, results: map[string]*coverage.Result{},
	}
	r.ignored = sync.OnceValue(r.findIgnored)
	classes, some := r.choose(p, targets)
	if !some {
		return nil
	}
	jar, err := r.agent(ctx, w)
	if err != nil {
		return err
	}
	r.job, err = os.MkdirTemp(w.Scratch, "jvm-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.job)
	built := prove(w, r.files)
	output, err := r.execute(ctx, jar, r.test(filepath.Dir(jar), classes))
	for _, m := range r.machines {
		m.reportTraces()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if faults := compileFaults(output); err != nil && len(faults) > 0 {
		r.breakTargets(faults)
		return nil
	}
	if err != nil || crashed.MatchString(output) {
		return errors.New(complaint(output, err))
	}
	l.built.Store(w.Abs(p.Dir), built)
	return r.finish(targets, len(classes) == 0)
}

// choose lists the targets, and returns the classes to keep to, if any may be left out. A class runs whole.
func (r *run) choose(p coverage.Project, targets []coverage.Target) (classes []string, some bool) {
	for _, target := range targets {
		r.targets[target.File] = target
		s := r.source(target.File)
		r.reporter.Listed(target.File, r.declared(target.File))
		some = some || r.whole || s.Invalid != ""
		for _, c := range r.runnable(target.File) {
			classes = append(classes, strings.TrimPrefix(s.pkg+"."+c.name, "."))
		}
	}
	for _, file := range p.TestCode {
		s := r.source(file)
		for _, c := range s.classes {
			name := strings.TrimPrefix(s.pkg+"."+c.name, ".")
			r.tests[name] = append(r.tests[name], file)
		}
	}
	some = some || len(classes) > 0
	if r.whole || len(strings.Join(classes, ",")) > longestList || len(targets) == len(p.TestCode) {
		return nil, some
	}
	return classes, some
}

// execute runs the tests, and follows the recorders' logs meanwhile.
func (r *run) execute(ctx context.Context, jar string, args []string) (output string, err error) {
	command := r.w.Command(r.dir, slices.Concat(r.argv, r.w.Settings.Args[Framework], args)...)
	command.Env = command.Env.With(
		"LANEHAND_JVM_JOB="+r.job, "LANEHAND_JVM_ROOT="+r.w.Abs(r.dir),
		"JAVA_TOOL_OPTIONS="+strings.TrimSpace(command.Env.Get("JAVA_TOOL_OPTIONS")+` "-javaagent:`+jar+`"`),
	)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		output, err = r.w.Capture(ctx, command)
	}()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.readLogs()
		case <-ended:
			r.readLogs()
			return output, err
		}
	}
}

// crashed matches what is said of a JVM that died, which is no reason for a build to fail when failures are ignored.
var crashed = regexp.MustCompile(`SurefireBooterForkException|forked VM terminated|error in the forked process|There was a timeout|` +
	`Process 'Gradle Test Executor \d+' finished with`)

// complaint is the start of what the build tool reports as errors.
func complaint(output string, err error) string {
	if _, cause, found := strings.Cut(output, "* What went wrong:"); found {
		cause, _, _ = strings.Cut(cause, "* Try:")
		return strings.TrimSpace(cause)
	}
	var lines []string
	for line := range strings.Lines(output) {
		if text, ok := strings.CutPrefix(line, "[ERROR] "); ok && len(lines) < 8 {
			lines = append(lines, strings.TrimSpace(text))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), fmt.Sprint(err, "\n", output[max(0, len(output)-1000):]))
}

func (r *run) breakTargets(faults []coverage.Failure) {
	for file := range r.targets {
		ran := func(id string) bool { return r.results[id].File == file }
		if len(r.declared(file)) > 0 && !slices.ContainsFunc(r.ran, ran) || r.source(file).Invalid != "" {
			r.reporter.Broken(file, faults[0])
		}
	}
	if fault := faults[0]; len(r.ran) > 0 || r.whole {
		r.reporter.Broken(fault.File, fault)
	}
}

// finish replaces the listings that were read from the text with what JUnit found.
func (r *run) finish(targets []coverage.Target, all bool) error {
	declares := func(t coverage.Target) bool { return len(r.source(t.File).methods) > 0 && len(r.declared(t.File)) > 0 }
	if len(r.ran) == 0 && r.trouble == nil && all && slices.ContainsFunc(targets, declares) {
		return errors.New("no JUnit test ran; see whether the build skips them, or set command under [testing]")
	}
	if r.trouble != nil {
		return r.trouble
	}
	byFile := map[string][]coverage.Test{}
	for _, id := range r.ran {
		t := r.results[id].Test
		byFile[t.File] = append(byFile[t.File], t)
	}
	for _, target := range targets {
		tests := byFile[target.File]
		slices.SortFunc(tests, func(a, b coverage.Test) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Name, b.Name)) })
		r.reporter.Listed(target.File, tests)
	}
	return nil
}

// wants reports whether a test's result is to be told. A failure always is.
func (r *run) wants(result *coverage.Result) bool {
	target, targeted := r.targets[result.File]
	class, _, isMethod := strings.Cut(result.Name, ".")
	asked := !isMethod || target.Selects()(result.Name) || slices.Contains(target.Only, class)
	return targeted && (asked || result.Status == coverage.Failed)
}
