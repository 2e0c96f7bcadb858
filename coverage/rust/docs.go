package rust

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

var (
	// docName is how rustdoc names an example: its file, its item and its line.
	docName   = regexp.MustCompile(`^((.+?) - (.*?) ?\(line (\d+)\)).*: test$`)
	docResult = regexp.MustCompile(`(?m)^test (.+ \(line \d+\))( - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
)

// docTests returns the examples that Cargo listed. Their names leave out the line, which any edit above would change.
func (r *run) docTests() []test {
	var tests []test
	for _, line := range r.printed {
		parts := docName.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		t := test{filter: parts[1], Test: coverage.Test{File: r.w.Rel(r.abs(parts[2])), Name: strings.TrimSpace("doc " + parts[3])}}
		t.Line, _ = strconv.Atoi(parts[4])
		if !r.holdsTests[t.File] {
			t.File, t.Line = r.includer(t.File), 0
		}
		tests = append(tests, t)
	}
	slices.SortStableFunc(tests, func(a, b test) int { return cmp.Compare(a.Line, b.Line) })
	return tests
}

// includer returns the root of a library that reads a file of documentation, or else of the first.
func (r *run) includer(file string) string {
	root := ""
	for _, artifact := range r.artifacts {
		in, _ := r.inputsOf(artifact)
		if artifact.Target.isLibrary() && (root == "" || slices.Contains(in.files, r.w.Abs(file))) {
			root = r.w.Rel(artifact.Target.Root)
		}
	}
	return root
}

// runDocs runs examples through Cargo, which builds each as it runs.
func (r *run) runDocs(ctx context.Context, tests []test) error {
	if len(tests) == 0 {
		return nil
	}
	out, err := r.document(ctx, tests)
	endings := map[string]ending{}
	for _, match := range docResult.FindAllStringSubmatch(out, -1) {
		endings[match[1]] = ending{status: statuses[match[3]], builtOnly: strings.Contains(match[2], "compile")}
	}
	examples := r.readExamples()
	var unfinished error
	for _, t := range tests {
		result := coverage.Result{Test: t.Test, Status: endings[t.filter].status}
		if result.Status == "" {
			r.reporter.Started(t.Test)
			unfinished = err
			continue
		}
		if result.Status == coverage.Failed {
			_, output, _ := strings.Cut(out, "---- "+t.filter)
			_, output, _ = strings.Cut(output, "\n")
			output, _, _ = strings.Cut(output, "\n---- ")
			output, _, _ = strings.Cut(output, "\nfailures:\n")
			result.Failure = r.failure(t, output, nil)
			result.Failure.File, result.Failure.Line = t.File, t.Line
		}
		trace := &coverage.Trace{Leans: []string{surfaceKey}}
		if result.Status != coverage.Skipped && !endings[t.filter].builtOnly {
			trace.Leans = append(trace.Leans, programsOf(t, examples)...)
		}
		r.reporter.Finished(result, trace)
	}
	return unfinished
}

// ending is what rustdoc says of an example. One that is no_run or compile_fail is builtOnly.
type ending struct {
	status    coverage.Status
	builtOnly bool
}

// document has rustdoc run some examples, and perhaps a few others. It returns the output.
func (r *run) document(ctx context.Context, tests []test) (string, error) {
	_, args := r.arguments()
	args = append([]string{r.through("example.sh"), "--doc", "--no-fail-fast", "--"}, args...)
	for _, t := range tests {
		// Rustdoc splits a filter at spaces. The last word of a name is its line, with a bracket.
		args = append(args, t.filter[strings.LastIndexByte(t.filter, ' ')+1:])
	}
	command := r.test(args...)
	command.Env = command.Env.With("LANEHAND_RUSTDOC="+r.w.Env.Get("RUSTDOC"), "RUSTDOC="+filepath.Join(r.own, "document.sh"))
	command.Env = command.Env.With("LANEHAND_RUST_WATCHER=" + r.preload())
	out, err := proc.Output(ctx, command)
	return string(out), err
}
