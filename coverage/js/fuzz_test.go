package js

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/server/proc"
)

func FuzzOutline(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("a('\u2028');\rb();"))
	covertest.AddSources(f, "testdata/both/*.txtar", "s")
	f.Fuzz(func(t *testing.T, source []byte) {
		if reflect.DeepEqual(outline(source, api.LoaderTS), opaque(source)) {
			return
		}
		covertest.CheckOutline(t, source, func(source []byte) coverage.Outline { return outline(source, api.LoaderTS) })
	})
}

func FuzzEvents(f *testing.F) {
	f.Add(`{"finished": {"file": "a é.js", "name": "t", "status": "passed"}, "trace": {"hits": {"a é.js": ",0,-1,2"}, "whole": ["b.js"]}}`, "")
	f.Add(`{"result": {"status": "failed", "errors": [{"message": "\u001b[31mno"}]}}`, "    at f (a é.js:3:4)")
	f.Add(`{"listed": {"file": "a é.js", "tests": [{"name": "t"}, {"name": "t"}]}}`, "SyntaxError: a é.js: Unexpected token (2:1)")
	w := &coverage.Workspace{Root: f.TempDir()}
	if err := os.WriteFile(filepath.Join(w.Root, "a é.js"), nil, 0o644); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, line, text string) {
		calls := &covertest.Calls{}
		r := newRun(w, coverage.Project{Dir: ".", Detail: suite{}}, []coverage.Target{{File: "a é.js"}}, calls)
		if e := (event{}); json.Unmarshal([]byte(line), &e) == nil {
			r.handle(e)
		}
		for _, result := range calls.Results {
			if (result.Status == coverage.Failed) != (result.Failure != nil) {
				t.Errorf("%+v", result)
			}
		}
		failure := r.failure(&outcome{Errors: []thrown{{Message: text, Stack: text}}})
		if failure.Message == "" || failure.File != "" && (w.Rel(failure.File) != "a é.js" || failure.Line < 1) {
			t.Errorf("%+v has no message, or is in no file of the project", failure)
		}
	})
}

func FuzzScript(f *testing.F) {
	for _, seed := range []string{"TZ= A='b c' jest -c x.js", "node --x node_modules/.bin/jest --env", "jest $(pwd) ${A:=b} $((1/0))", "A[1]=x jest"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		manifest, _ := json.Marshal(map[string]any{"scripts": map[string]string{"test": text}})
		s := scriptFor(manifest, "jest", proc.Env{})
		if !s.found && !reflect.DeepEqual(s, script{}) || slices.ContainsFunc(s.variables, func(v string) bool { return !strings.Contains(v, "=") }) {
			t.Errorf("%+v", s)
		}
		// Whatever else the package runs, a plain script beside it is found.
		manifest, _ = json.Marshal(map[string]any{"scripts": map[string]string{"test": text, "unit": "jest"}})
		if !scriptFor(manifest, "jest", proc.Env{}).found {
			t.Error("it hides another script")
		}
	})
}
