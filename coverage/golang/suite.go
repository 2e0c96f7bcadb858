package golang

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/coverage"
)

// suite follows the tests of one package through the events of "go test -json".
type suite struct {
	w               *coverage.Workspace
	reporter        coverage.Reporter
	dir, importPath string
	// place is its rank in the run.
	place int
	// skip names the subtests that need no run.
	skip  []string
	tests map[string]*testRun
	// readTraces is nil if nothing is recorded, or once it has been called.
	readTraces func() map[string]*coverage.Trace
	// output is what was printed outside any test.
	output log
	// built is set once the binary is known to have run; failedBuild names the package that kept it from that.
	built       bool
	failedBuild string
}

type testRun struct {
	result           coverage.Result
	parallel, active bool
	// outputs are by subtest; failed is the first of those to fail, which is the innermost.
	outputs map[string]*log
	failed  string
	output  log
}

// log keeps the start of some output, and its end.
type log struct{ head, tail []byte }

const logLimit = 32 << 10

func (l *log) add(text string) {
	if len(l.head) < logLimit {
		l.head = append(l.head, text...)
	} else if l.tail = append(l.tail, text...); len(l.tail) > 2*logLimit {
		l.tail = append([]byte("[...]\n"), l.tail[len(l.tail)-logLimit:]...)
	}
}

func (l *log) String() string { return string(l.head) + string(l.tail) }

func (s *suite) handle(event gjson.Result) {
	action, name := event.Get("Action").Str, event.Get("Test").Str
	top, _, _ := strings.Cut(name, "/")
	switch t := s.tests[top]; {
	case t != nil:
		s.built = true
		s.handleTest(t, action, name, event)
	case name != "":
	case action == "output":
		s.output.add(event.Get("Output").Str)
	case action == "fail" && (strings.Contains(s.output.String(), " [build failed]") || strings.Contains(s.output.String(), " [setup failed]")):
		s.failedBuild, s.output = event.Get("FailedBuild").Str, log{}
	case action == "fail":
		s.built = true
		s.explainFailure()
		s.attachTraces()
	case action == "pass" || action == "skip":
		s.built = true
		s.skipUnrun()
		s.attachTraces()
	}
}

func (s *suite) handleTest(t *testRun, action, name string, event gjson.Result) {
	if action == "fail" && t.failed == "" {
		t.failed = name
	}
	switch {
	case action == "output":
		if text := event.Get("Output").Str; !strings.HasPrefix(text, "=== ") {
			if t.outputs[name] == nil {
				t.outputs[name] = &log{}
			}
			t.outputs[name].add(text)
			t.output.add(text)
		}
	case name != t.result.Name:
		if action == "pass" || action == "skip" {
			delete(t.outputs, name)
		}
	case action == "run" && !t.parallel, action == "cont":
		t.active = true
		s.reporter.Started(t.result.Test)
	case action == "pass" || action == "fail" || action == "skip":
		t.result.Duration = time.Duration(event.Get("Elapsed").Float() * float64(time.Second))
		s.finish(t, map[string]coverage.Status{"pass": coverage.Passed, "fail": coverage.Failed, "skip": coverage.Skipped}[action])
	}
}

func (s *suite) finish(t *testRun, status coverage.Status) {
	// With -count, one failure is a failure.
	if t.active = false; t.result.Status == coverage.Failed {
		return
	}
	if t.result.Status = status; status == coverage.Failed {
		t.result.Failure = s.testFailure(t)
	}
	t.output, t.outputs = log{}, map[string]*log{}
	s.reporter.Finished(t.result, nil)
}

// explainFailure blames a failed package on the tests that it died in, or on its files if no test failed.
func (s *suite) explainFailure() {
	explained := false
	for _, t := range s.tests {
		if t.active {
			t.output.add(s.output.String())
			s.finish(t, coverage.Failed)
		}
		explained = explained || t.result.Status == coverage.Failed
	}
	if !explained {
		s.breakFiles(*s.failure(s.output.String(), s.output.String()))
	}
}

// skipUnrun settles the tests that a passing binary left out, as when TestMain returns early or -skip is given.
func (s *suite) skipUnrun() {
	for _, t := range s.tests {
		if t.result.Status == "" {
			s.finish(t, coverage.Skipped)
		}
	}
}

func (s *suite) breakFiles(failure coverage.Failure) {
	files := map[string]bool{}
	for _, t := range s.tests {
		files[t.result.File] = true
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		s.reporter.Broken(file, failure)
	}
}

func (s *suite) attachTraces() {
	if s.readTraces == nil {
		return
	}
	traces := s.readTraces()
	s.readTraces = nil
	for name, t := range s.tests {
		trace := traces[name]
		if trace == nil && t.result.Status == coverage.Skipped {
			trace = traces[""]
		}
		if t.result.Status != "" && trace != nil {
			s.reporter.Finished(t.result, trace)
		}
	}
}
