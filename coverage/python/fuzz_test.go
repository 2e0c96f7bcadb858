package python

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
)

func FuzzConfig(f *testing.F) {
	f.Add(uint8(2), "[pytest]\ntestpaths = tests 'a b'\npython_files =\n  spec/*.py\n  [\naddopts = --doctest-glob\n")
	f.Add(uint8(4), "[tool.pytest.ini_options]\ntestpaths = ['..', '{']\nnorecursedirs = 1\n")
	f.Add(uint8(6), "[tool:pytest]\nmarkers = slow: it's slow\n")
	files := []string{"a b/test_é.py", "lib.py", "tests/test_a.py"}
	f.Fuzz(func(t *testing.T, choice uint8, content string) {
		name := configFiles[int(choice)%len(configFiles)]
		read := func(content string) *config {
			section, err := pytestSection(name, []byte(content))
			if err != nil {
				return nil
			}
			c := &config{dir: ".", options: map[string][]string{}}
			for key, value := range section {
				c.options[key] = words(value)
			}
			return c
		}
		c := read(content)
		if c == nil {
			return
		}
		if found := c.testFiles(".", files); !slices.IsSorted(found) || len(found) > len(files) {
			t.Errorf("found %q", found)
		}
		if other := read(strings.ReplaceAll(content, "\n", "\r\n")); !strings.Contains(content, "\r") && !reflect.DeepEqual(c, other) {
			t.Errorf("with CRLF, %q becomes %+v", c.options, other)
		}
	})
}

// pytest splits as shlex does, which knows quotes and expands nothing.
func FuzzWords(f *testing.F) {
	for _, seed := range []string{"tests", "test_{a,b}.py", "~/$HOME/${A}", "a#b;c", "{1..99999999}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if word == "" || strings.ContainsAny(word, `'"\`) || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return
		}
		if got := words("'a b' " + word + "\n" + `"` + word + ` "`); !slices.Equal(got, []string{"a b", word, word + " "}) {
			t.Errorf("got %.80q", got[:min(len(got), 9)])
		}
	})
}

// The recorder's writes may be seen in any pieces.
func FuzzEvents(f *testing.F) {
	f.Add(`{"started": {"name": "é"}}`+"\n"+`{"finished": {"name": "é", "status": "passed"}, "trace": {}}`+"\n"+`{"done": true}`+"\n", uint(40))
	f.Add("{\n"+`{"done": true}`+"\n", uint(1))
	f.Fuzz(func(t *testing.T, content string, cut uint) {
		follow := func(stages ...string) ([]coverage.Result, bool) {
			calls := &covertest.Calls{}
			e := &events{folder: t.TempDir(), reporter: calls, offsets: map[string]int64{}}
			for _, stage := range stages {
				if err := os.WriteFile(filepath.Join(e.folder, "1.events"), []byte(stage), 0o600); err != nil {
					t.Fatal(err)
				}
				e.read()
			}
			return calls.Results, e.verdict(pytest, nil) == nil
		}
		whole, wholeOK := follow(content)
		pieces, piecesOK := follow(content[:cut%uint(len(content)+1)], content)
		if wholeOK != piecesOK || wholeOK && !reflect.DeepEqual(whole, pieces) {
			t.Errorf("whole: %v %v; in pieces: %v %v", whole, wholeOK, pieces, piecesOK)
		}
	})
}
