package covertest

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"lanehand/coverage"
)

// CheckOutline checks what the engine assumes of any source's outline, and that CRLF and a BOM leave it as it is.
func CheckOutline(t *testing.T, source []byte, outline func([]byte) coverage.Outline) {
	t.Helper()
	o, lines := outline(source), bytes.Count(source, []byte("\n"))+1
	for i, node := range o.Nodes {
		if node.Parent < -1 || node.Parent >= i || node.Hash == "" || node.End > lines || node.End > 0 && node.Start > node.End {
			t.Fatalf("node %d is malformed: %+v", i, node)
		}
		if node.Parent >= 0 && node.End > 0 && (node.Start < o.Nodes[node.Parent].Start || node.End > o.Nodes[node.Parent].End) {
			t.Fatalf("%+v is not within its parent %+v", node, o.Nodes[node.Parent])
		}
	}
	if o.Invalid != "" || bytes.HasPrefix(source, []byte(bom)) || bytes.HasPrefix(source, []byte("#!")) || bytes.ContainsRune(source, '\r') {
		return
	}
	if other := outline(asOnWindows(source)); !reflect.DeepEqual(o, other) {
		t.Fatalf("with CRLF and a BOM\n%+v\nbecomes\n%+v", o, other)
	}
}

const bom = "\uFEFF"

func asOnWindows(source []byte) []byte {
	return append([]byte(bom), bytes.ReplaceAll(source, []byte("\n"), []byte("\r\n"))...)
}

// AddSources seeds a fuzz target with the files of the scenarios that pattern matches, if their names have this ending.
func AddSources(f *testing.F, pattern, ending string) {
	f.Helper()
	for _, scenario := range scenarios(f, pattern) {
		archive, err := txtar.ParseFile(scenario)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if strings.HasSuffix(file.Name, ending) {
				f.Add(file.Data)
			}
		}
	}
}
