package action

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// failure is the evidence on a failing test.
type failure struct {
	ext.Test
	Output string
	// Changed are the uncommitted lines that it runs, and Locals what the debugger shows where it fails.
	Changed []string
	Locals  string
}

// maxChangedLines is how many are looked up.
const maxChangedLines = 300

// failureOf runs the test again, since the files may have changed after its last run.
func (p Project) failureOf(ctx context.Context, id string) (*failure, error) {
	test, failed, err := p.run(ctx, id)
	if err != nil {
		return nil, err
	}
	if !failed {
		return nil, ext.Errorf(ext.Conflict, "%s passes now, so there is nothing to fix", id)
	}
	f := &failure{Test: test, Output: outputOf(test)}
	// What cannot be found out is left out: the failure itself is evidence enough to start.
	changes, _ := p.Changes(ctx, "HEAD")
	looked := 0
	for _, file := range slices.Sorted(maps.Keys(changes.Added)) {
		text, _ := ReadText(file)
		lines := strings.Split(text, "\n")
		for _, number := range changes.Added[file] {
			if looked++; looked > maxChangedLines || number > len(lines) {
				break
			}
			covered, _ := ext.TestCoverage.Call(ctx, p.API, ext.SourcePlace{Path: file, Line: number})
			if slices.ContainsFunc(covered.Tests, func(t ext.Test) bool { return strings.HasPrefix(test.ID+"/", t.ID+"/") }) {
				f.Changed = append(f.Changed, fmt.Sprintf("%s:%d %s", covered.File, number, strings.TrimSpace(lines[number-1])))
			}
		}
	}
	if test.Debuggable() {
		f.Locals, _ = ext.AtFailure(ctx, p.API, test.ID)
	}
	return f, context.Cause(ctx)
}

// run runs what an id names, and returns the first test of that which fails.
func (p Project) run(ctx context.Context, id string) (test ext.Test, failed bool, err error) {
	if id == "" {
		return test, false, ext.Errorf(ext.Invalid, "name the test to fix")
	}
	report, err := ext.TestRun.Call(ctx, p.API, ext.TestRequest{TestSelection: ext.TestSelection{Specs: []string{id}}})
	if at := slices.IndexFunc(report.Tests, func(t ext.Test) bool { return t.Status == ext.TestFailed }); at >= 0 {
		return report.Tests[at], true, err
	}
	if err == nil && report.Counts.Passed == 0 {
		err = ext.Errorf(ext.NotFound, "%s did not run: it is skipped, or gone", id)
	}
	return test, false, err
}

func outputOf(test ext.Test) string {
	output := test.Reason
	if test.Failure != nil && test.Failure.Output != "" {
		output = test.Failure.Output
	}
	output, _ = clip(output)
	return output
}

// suite is what an agent needs to know to add tests for a file.
type suite struct {
	Framework string
	// Files are the test files nearest to it.
	Files     []string
	Uncovered []string
	Covered   ext.FileCoverage
}

const nearestFiles = 5

func (p Project) suiteFor(ctx context.Context, file string, within excerpt) *suite {
	s := &suite{}
	covered := p.coverage(ctx, file)
	s.Covered = covered.FileCoverage
	covered.Lines = slices.DeleteFunc(covered.Lines, func(l ext.CoveredLine) bool { return l.Line < within.FirstLine || l.Line > within.LastLine })
	covered.Stretches(func(numbers string, line ext.CoveredLine) {
		if line.Count == 0 {
			s.Uncovered = append(s.Uncovered, numbers)
		}
	})
	listed, _ := ext.TestList.Call(ctx, p.API, ext.TestSelection{})
	own := relative(listed.Root, file)
	nearness := func(t ext.Test) (shared int) {
		for shared < min(len(own), len(t.File)) && own[shared] == t.File[shared] {
			shared++
		}
		if path.Ext(t.File) == path.Ext(own) {
			shared += len(own)
		}
		return shared
	}
	slices.SortStableFunc(listed.Tests, func(a, b ext.Test) int { return nearness(b) - nearness(a) })
	for _, test := range listed.Tests {
		if s.Framework == "" {
			s.Framework = test.Framework
		}
		if test.Framework == s.Framework && len(s.Files) < nearestFiles && !slices.Contains(s.Files, test.File) {
			s.Files = append(s.Files, test.File)
		}
	}
	return s
}

// coverage first runs the stale tests that lie beside a file or are known to run it.
func (p Project) coverage(ctx context.Context, file string) ext.LineCoverage {
	known, _ := ext.TestCoverage.Call(ctx, p.API, ext.SourcePlace{Path: file})
	listed, _ := ext.TestList.Call(ctx, p.API, ext.TestSelection{Stale: true})
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	var specs []string
	for _, test := range listed.Tests {
		runsIt := slices.ContainsFunc(known.Tests, func(t ext.Test) bool { return t.ID == test.ID })
		if runsIt || path.Dir(test.File) == path.Dir(relative(listed.Root, file)) || strings.Contains(path.Base(test.File), stem) {
			specs = append(specs, test.ID)
		}
	}
	if len(specs) == 0 {
		return known
	}
	_, _ = ext.TestRun.Call(ctx, p.API, ext.TestRequest{TestSelection: ext.TestSelection{Specs: specs}})
	known, _ = ext.TestCoverage.Call(ctx, p.API, ext.SourcePlace{Path: file})
	return known
}
