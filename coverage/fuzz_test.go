package coverage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// shapeFrom makes any bytes an outline, with one node a line.
func shapeFrom(data []byte) *shape {
	var nodes []Node
	open := []int{-1}
	for i, b := range data {
		open = open[:max(1, len(open)-int(b&3))]
		kind := []Kind{Statement, Branch, Function, Declaration}[b>>2&3]
		nodes = append(nodes, Node{Kind: kind, Parent: open[len(open)-1], Start: i + 1, Hash: fmt.Sprint(b >> 4)})
		open = append(open, i)
		for _, node := range open[1:] {
			nodes[node].End = i + 1
		}
	}
	return newShape(Outline{Nodes: nodes})
}

func FuzzLinesAreFollowed(f *testing.F) {
	f.Add([]byte("\x08\x10\x21\x04\x30\x0b"), []byte("\x08\x50\x11\x21\x04\x40\x0b"))
	f.Add([]byte("\x0c\x18\x20"), []byte{})
	f.Fuzz(func(t *testing.T, before, after []byte) {
		old, now := shapeFrom(before), shapeFrom(after)
		d := compare(old, now)
		if same := slices.Equal(describeNodes(old), describeNodes(now)); same != (len(d.edits) == 0) {
			t.Fatalf("the outlines are the same: %v; the edits: %v", same, d.edits)
		}
		last := int32(-1)
		for node, moved := range d.moved {
			if moved < 0 {
				continue
			}
			parent := now.root()
			if old.Nodes[node].Parent >= 0 {
				parent = d.moved[old.Nodes[node].Parent]
			}
			if moved <= last || now.parent(moved) != parent || now.Nodes[moved].Kind != old.Nodes[node].Kind {
				t.Fatalf("node %d is out of order, parent or kind in %v", node, d.moved)
			}
			last = moved
		}
		for _, e := range d.edits {
			if e.line < 1 || e.line > max(1, len(after)) || e.node < -1 || e.node > old.root() {
				t.Fatalf("%+v is outside the file", e)
			}
		}
	})
}

func describeNodes(s *shape) []string {
	var nodes []string
	for i, node := range s.Nodes {
		nodes = append(nodes, fmt.Sprint(node.Parent, s.own(int32(i))))
	}
	return nodes
}

func FuzzSpecs(f *testing.F) {
	for _, spec := range []string{"cart", "cart/...", "cart/a b.py:7", "TestCart", "cart/a b.py::TestCart", "::", ":0", ""} {
		f.Add("TestCart::test_total[é:1]", spec)
	}
	q := &query{ctx: context.Background(), w: &Workspace{Root: f.TempDir()}}
	f.Fuzz(func(t *testing.T, name, spec string) {
		if name == "" || name == "other" {
			return
		}
		test := Test{File: "cart/a b.py", Name: name, Line: 5}
		tests := []State{{Result: Result{Test: test}}, {Result: Result{Test: Test{File: test.File, Name: "other", Line: 9}}}}
		names := func(spec string) bool {
			chosen, err := q.choose(tests, []string{spec})
			if (err == nil) == (len(chosen) == 0) {
				t.Fatalf("%q chose %v with the error %v", spec, chosen, err)
			}
			return err == nil && chosen[0].Test == test
		}
		if chosen, _ := q.choose(tests, []string{test.ID()}); len(chosen) != 1 || chosen[0].Test != test {
			t.Errorf("the id %q chose %v", test.ID(), chosen)
		}
		if !names(test.File) || !names(test.File+":8") || names(test.File+":9") && !strings.Contains(name, ":9") {
			t.Errorf("%q is not found by its place", name)
		}
		if names(spec); spec != "" && !holdsName(name+" > "+spec+"[1]", spec) {
			t.Errorf("%q is not found as a part of a name", spec)
		}
	})
}
