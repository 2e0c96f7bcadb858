package coverage

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// toy is a statement of a toy language: one that returns, one that picks an arm, or one that only acts.
type toy struct {
	text int
	arms [][]toy
}

const toyReturn = 0

func toyBlock(depth int) *rapid.Generator[[]toy] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) toy {
		s := toy{text: rapid.IntRange(0, 6).Draw(t, "text")}
		if depth > 0 && s.text > 3 {
			s.arms = rapid.SliceOfN(toyBlock(depth-1), 1, 3).Draw(t, "arms")
		}
		return s
	}), 0, 4)
}

// editToys returns a block with a few statements or arms added, removed or rewritten, at any depth.
func editToys(t *rapid.T, block []toy) []toy {
	var edited []toy
	for _, s := range block {
		s.arms = slices.Clone(s.arms)
		for i, arm := range s.arms {
			s.arms[i] = editToys(t, arm)
		}
		switch rapid.IntRange(0, 20).Draw(t, "edit") {
		case 20:
			continue
		case 19:
			edited = append(edited, toyBlock(1).Draw(t, "added")...)
		case 18:
			s.text++
		case 17:
			s.arms = append(s.arms, toyBlock(0).Draw(t, "arm"))
		}
		edited = append(edited, s)
	}
	if rapid.IntRange(0, 10).Draw(t, "append") == 10 {
		edited = append(edited, toyBlock(0).Draw(t, "appended")...)
	}
	return edited
}

// toyShape outlines a file whose one function has this body.
func toyShape(body []toy) *shape {
	nodes := []Node{{Kind: Function, Parent: -1, Name: "f"}}
	var add func(parent int, block []toy)
	add = func(parent int, block []toy) {
		for _, s := range block {
			statement := len(nodes)
			nodes = append(nodes, Node{Kind: Statement, Parent: parent, Hash: fmt.Sprint(s.text)})
			for _, arm := range s.arms {
				nodes = append(nodes, Node{Kind: Branch, Parent: statement})
				add(len(nodes)-1, arm)
			}
		}
	}
	add(0, body)
	return newShape(Outline{Nodes: nodes})
}

// runToy returns what the function does for an input, and the statements that it runs.
func runToy(s *shape, input int) (actions []string, hits Hits) {
	var run func(parent int32) (returned bool)
	run = func(parent int32) bool {
		for _, node := range s.children[parent] {
			actions, hits.Nodes = append(actions, s.Nodes[node].Hash), append(hits.Nodes, int(node))
			arms := s.children[node]
			if s.Nodes[node].Hash == fmt.Sprint(toyReturn) || len(arms) > 0 && run(arms[(input+len(actions))%len(arms)]) {
				return true
			}
		}
		return false
	}
	hits.Nodes = []int{0}
	run(0)
	return actions, hits
}

func TestWhoeverBehavesDifferentlyIsSelected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := toyBlock(3).Draw(t, "body")
		old, now := toyShape(body), toyShape(editToys(t, body))
		edits := compare(old, now).edits
		for input := range 6 {
			before, hits := runToy(old, input)
			after, _ := runToy(now, input)
			nodes := old.resolve(hits)
			if !slices.Equal(before, after) && !slices.ContainsFunc(edits, func(e edit) bool { return slices.Contains(nodes, e.node) }) {
				t.Fatalf("input %d did %v and now does %v, but hit none of %v", input, before, after, edits)
			}
		}
	})
}

func TestRewritingAStatementSelectsOnlyThoseWhoRanIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := toyShape(append(toyBlock(3).Draw(t, "body"), toy{text: 1}))
		nodes := slices.Clone(old.Nodes)
		at := rapid.IntRange(1, len(nodes)-1).Filter(func(i int) bool { return nodes[i].Kind == Statement }).Draw(t, "statement")
		// With equal siblings, either could be said to be the one that changed.
		for i := range nodes {
			if nodes[i].Kind == Statement {
				nodes[i].Hash = fmt.Sprint(i)
			}
		}
		old = newShape(Outline{Nodes: slices.Clone(nodes)})
		nodes[at].Hash = "new"
		if edits := compare(old, newShape(Outline{Nodes: nodes})).edits; len(edits) != 1 || edits[0].node != int32(at) {
			t.Fatalf("rewriting %d gave %v", at, edits)
		}
	})
}
