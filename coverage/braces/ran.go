package braces

import (
	"slices"

	"lanehand/coverage"
)

// Ran returns the nodes that a test reached, given the sorted lines on which code ran. A statement that the recorder
// does not watch is taken to have run if what comes before it did.
func (f *File) Ran(lines []int, watched func(node int) bool) []int {
	var nodes []int
	// reached says whether control came to a node; latest, whether it came to the last statement so far inside it.
	reached := make([]bool, len(f.Nodes))
	latest := make([]bool, len(f.Nodes))
	for i, node := range f.Nodes {
		next, _ := slices.BinarySearch(lines, node.Start)
		reached[i] = next < len(lines) && lines[next] <= node.End
		switch {
		case node.Kind == coverage.Branch:
			latest[i] = reached[node.Parent]
			continue
		case node.Kind == coverage.Statement && node.Parent >= 0 && f.Nodes[node.Parent].Kind != coverage.Declaration:
			reached[i] = reached[i] || latest[node.Parent] && !watched(i)
			latest[node.Parent] = reached[i]
		}
		latest[i] = reached[i]
		if reached[i] {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// Below returns a node and all that it holds.
func (f *File) Below(node int) []int {
	nodes := []int{node}
	for i := node + 1; i < len(f.Nodes) && f.Nodes[i].Parent >= node; i++ {
		nodes = append(nodes, i)
	}
	return nodes
}
