package rust

import (
	"cmp"
	"context"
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
	docResult = regexp.MustCompile(`(?m)^test (.+ \(line \d+\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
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

// runDocs runs examples through Cargo. The stable toolchain keeps no program of theirs, and so no coverage.
func (r *run) runDocs(ctx context.Context, tests []test) error {
	if len(tests) == 0 {
		return nil
	}
	_, args := r.arguments()
	args = append([]string{"--doc", "--no-fail-fast", "--"}, args...)
	for _, t := range tests {
		// Rustdoc splits a filter at spaces, so one can name no less than a file.
		if file, _, _ := strings.Cut(t.filter, " "); !slices.Contains(args, file) {
			args = append(args, file)
		}
	}
	out, err := proc.Output(ctx, r.test(args...))
	words := map[string]string{}
	for _, match := range docResult.FindAllStringSubmatch(string(out), -1) {
		words[match[1]] = match[2]
	}
	r.reporter.Shared(docsKey, coverage.Trace{Reads: r.libraryFiles(), Leans: []string{dataKey}})
	var unfinished error
	for _, t := range tests {
		result := coverage.Result{Test: t.Test, Status: statuses[words[t.filter]]}
		if result.Status == "" {
			r.reporter.Started(t.Test)
			unfinished = err
			continue
		}
		if result.Status == coverage.Failed {
			_, output, _ := strings.Cut(string(out), "---- "+t.filter)
			_, output, _ = strings.Cut(output, "\n")
			output, _, _ = strings.Cut(output, "\n---- ")
			output, _, _ = strings.Cut(output, "\nfailures:\n")
			result.Failure = r.failure(t, output, nil)
			result.Failure.File, result.Failure.Line = t.File, t.Line
		}
		r.reporter.Finished(result, &coverage.Trace{Leans: []string{docsKey}})
	}
	return unfinished
}

func (r *run) libraryFiles() []string {
	var files []string
	for _, artifact := range r.artifacts {
		if artifact.Target.isLibrary() && !artifact.Profile.Test {
			in, _ := r.inputsOf(artifact)
			files = append(files, in.files...)
		}
	}
	return files
}
