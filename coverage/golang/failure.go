package golang

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"lanehand/coverage"
)

var (
	// logged is a line of t.Error or t.Log; frame, one of a stack trace; diagnostic, one of the compiler or vet.
	logged     = regexp.MustCompile(`(?m)^\s+([^\s:][^:\n]*\.go):(\d+): ?`)
	frame      = regexp.MustCompile(`(?m)^\t(.+\.go):(\d+)`)
	diagnostic = regexp.MustCompile(`(?m)^(?:vet: )?(.+?\.go):(\d+)(?::\d+)?: `)
	crash      = regexp.MustCompile(`(?m)^(panic: |fatal error: |WARNING: DATA RACE).*`)
	verdict    = regexp.MustCompile(`(?m)^\s*(--- (FAIL|PASS|SKIP): |FAIL\b|PASS$|# ).*\n?`)
)

// messageLines bounds a failure's message; the rest is in its output.
const messageLines = 12

func (s *suite) testFailure(t *testRun) *coverage.Failure {
	all := t.output.String()
	own := all
	if output := t.outputs[t.failed]; output != nil && !crash.MatchString(all) {
		own = output.String()
	}
	failure := s.failure(own, all)
	if subtest, ok := strings.CutPrefix(t.failed, t.result.Name+"/"); ok {
		failure.Message = subtest + ": " + failure.Message
	}
	if failure.Line == 0 {
		failure.File, failure.Line = t.result.File, t.result.Line
	}
	return failure
}

// failure finds the message and place in the output of the test that failed.
func (s *suite) failure(own, all string) *coverage.Failure {
	failure := &coverage.Failure{Output: all}
	if at := crash.FindStringIndex(own); at != nil {
		failure.Message = own[at[0]:at[1]]
		for _, match := range frame.FindAllStringSubmatch(own[at[1]:], -1) {
			if file := s.w.Rel(match[1]); !filepath.IsAbs(file) && coverage.Exists(match[1]) {
				failure.File, failure.Line = file, number(match[2])
				break
			}
		}
		return failure
	}
	// Logs look like errors, and the last one is the likelier to be an error.
	if matches := logged.FindAllStringSubmatch(own, -1); matches != nil {
		last := matches[len(matches)-1]
		if file := path.Join(s.dir, last[1]); coverage.Exists(s.w.Abs(file)) {
			failure.File, failure.Line = file, number(last[2])
		}
		if len(matches) == 1 && failure.File != "" {
			own = logged.ReplaceAllString(own, "")
		}
		if at := logged.FindAllStringIndex(own, -1); len(at) > 3 {
			own = own[at[len(at)-3][0]:]
		}
	}
	failure.Message = cmp.Or(firstLines(own), "failed without a message")
	return failure
}

// buildFailure reads the output of a build that ran in dir.
func buildFailure(dir, output string) coverage.Failure {
	failure := coverage.Failure{Message: cmp.Or(firstLines(output), "the package does not build"), Output: output}
	if match := diagnostic.FindStringSubmatch(output); match != nil {
		failure.File, failure.Line = match[1], number(match[2])
		failure.Message = strings.TrimPrefix(failure.Message, match[0])
		if !filepath.IsAbs(failure.File) {
			failure.File = filepath.Join(dir, failure.File)
		}
	}
	return failure
}

func firstLines(output string) string {
	lines := strings.Split(strings.TrimSpace(verdict.ReplaceAllString(output, "")), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "    ")
	}
	return strings.Join(lines[:min(len(lines), messageLines)], "\n")
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
