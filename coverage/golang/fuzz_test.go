package golang

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
)

func FuzzOutline(f *testing.F) {
	covertest.AddSources(f, "testdata/*.txtar", ".go")
	f.Fuzz(func(t *testing.T, content []byte) {
		covertest.CheckOutline(t, content, func(content []byte) coverage.Outline { return parse(content).outline })
		s := parse(content)
		if s.outline.Invalid != "" {
			return
		}
		instrumented := (&unit{source: s, id: "id", variant: testVariant}).instrument(plainStore, map[string]bool{})
		if _, err := parser.ParseFile(token.NewFileSet(), "", instrumented, 0); err != nil {
			t.Fatalf("%v in\n%s", err, instrumented)
		}
		if bytes.Count(instrumented, []byte("\n")) != bytes.Count(content, []byte("\n")) {
			t.Fatalf("lines moved in\n%s", instrumented)
		}
		flagged := slices.Concat(s.blocks...)
		for i, node := range s.outline.Nodes {
			if node.Kind == coverage.Statement && node.Parent >= 0 && !slices.Contains(flagged, i) {
				t.Fatalf("no flag stands for %+v", node)
			}
		}
	})
}

// A test can write to its trace, and a crash can cut it anywhere.
func FuzzTrace(f *testing.F) {
	const whole = "test TestA\tturn\t1\ntest TestA\tid\t1\ntest TestA\tread\t\"a b\"\ntest TestA\tturn\t0\n"
	for _, seed := range []string{whole, whole[:len(whole)-1], "test TestA\tid\t7\n" + whole, "setup\tid\t-1\n" + whole} {
		f.Add(seed)
	}
	u := &unit{source: parse([]byte("package p; func f() { if true { f() } }"))}
	o := &overlay{p: coverage.Project{Detail: &toolchain{}}, units: map[string]*unit{"id": u}}
	f.Fuzz(func(t *testing.T, content string) {
		for name, own := range o.readOwners(content) {
			if own.ended && !strings.Contains(content, name+"\tturn\t0\n") {
				t.Errorf("%q counts as whole", name)
			}
		}
	})
}

func FuzzEvents(f *testing.F) {
	for _, output := range []string{
		`    a_test.go:3: got 1\n`, `    a_test.go:0:`,
		`panic: é [recovered]\n\t/a b/a_test.go:9 +0x1d\n`, `FAIL\tshop [build failed]\n`, `vet: ./a.go:1:2: no`,
	} {
		f.Add(`{"Action":"run","Test":"TestA"}` + "\n" + `{"Action":"output","Test":"TestA/b","Output":"` + output + `"}` + "\n" +
			`{"Action":"fail","Test":"TestA/b"}` + "\n" + `{"Action":"fail","Test":"TestA"}` + "\n" + `{"Action":"fail"}`)
	}
	w := &coverage.Workspace{Root: f.TempDir()}
	if err := os.WriteFile(filepath.Join(w.Root, "a_test.go"), nil, 0o644); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, events string) {
		if !utf8.ValidString(events) {
			return
		}
		test := coverage.Test{File: "a_test.go", Name: "TestA", Line: 1}
		run := &testRun{result: coverage.Result{Test: test}, outputs: map[string]*log{}}
		s := &suite{w: w, reporter: &covertest.Calls{}, dir: ".", tests: map[string]*testRun{test.Name: run}}
		failed := false
		for line := range strings.Lines(events) {
			event := gjson.Parse(line)
			s.handle(event)
			failed = failed || event.Get("Action").Str == "fail" && event.Get("Test").Str == test.Name
		}
		if failed && run.result.Status != coverage.Failed {
			t.Fatalf("a failure became %q", run.result.Status)
		}
		if failure := run.result.Failure; run.result.Status == coverage.Failed && (failure.Message == "" || failure.Line < 1 || !coverage.Exists(w.Abs(failure.File))) {
			t.Fatalf("%+v has no message or place", failure)
		}
		if failure := buildFailure(w.Root, events); failure.Message == "" {
			t.Fatalf("%+v has no message", failure)
		}
	})
}
