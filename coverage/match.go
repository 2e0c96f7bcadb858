package coverage

import (
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// delta is how a file differs from a recorded version of it.
type delta struct {
	old, now *shape
	edits    []edit
	// moved gives today's node for each recorded one, or -1 if it is gone.
	moved []int32
}

// edit is one difference, at a line of today's file.
type edit struct {
	line int
	// node is the recorded node whose tests are affected: its root for all that loaded the file, -1 for none.
	node int32
	// names are those whose users are affected.
	names []string
}

// compare pairs the nodes of two versions of a file. Any pairing that keeps their order is safe; a better one selects less.
func compare(old, now *shape) *delta {
	d := &delta{old: old, now: now, moved: slices.Repeat([]int32{-1}, len(old.Nodes))}
	d.matchChildren(old.root(), now.root())
	return d
}

// keys pair siblings in turn: the untouched ones, then those with an edit below them, then those that were edited.
var keys = []func(*shape, int32) string{
	func(s *shape, node int32) string { return strconv.FormatUint(s.deep[node], 36) },
	(*shape).own,
	(*shape).label,
}

func (d *delta) matchChildren(oldParent, nowParent int32) {
	olds, nows := d.old.children[oldParent], d.now.children[nowParent]
	var match func(pass int, gap lcs.Diff)
	match = func(pass int, gap lcs.Diff) {
		if pass == len(keys) || gap.Start == gap.End || gap.ReplStart == gap.ReplEnd {
			d.replace(oldParent, nowParent, gap)
			return
		}
		i, j := gap.Start, gap.ReplStart
		pairUntil := func(end int) {
			for ; i < end; i, j = i+1, j+1 {
				d.pair(olds[i], nows[j])
			}
		}
		for _, diff := range lcs.DiffLines(d.old.keyed(olds[i:gap.End], pass), d.now.keyed(nows[j:gap.ReplEnd], pass)) {
			inner := lcs.Diff{
				Start: gap.Start + diff.Start, End: gap.Start + diff.End,
				ReplStart: gap.ReplStart + diff.ReplStart, ReplEnd: gap.ReplStart + diff.ReplEnd,
			}
			pairUntil(inner.Start)
			match(pass+1, inner)
			i, j = inner.End, inner.ReplEnd
		}
		pairUntil(gap.End)
	}
	match(0, lcs.Diff{End: len(olds), ReplEnd: len(nows)})
}

func (s *shape) keyed(nodes []int32, pass int) []string {
	keyed := make([]string, len(nodes))
	for i, node := range nodes {
		keyed[i] = keys[pass](s, node)
	}
	return keyed
}

func (d *delta) pair(old, now int32) {
	d.moved[old] = now
	if d.old.own(old) != d.now.own(now) {
		names := slices.Concat(d.old.Nodes[old].Defines, d.now.Nodes[now].Defines)
		d.edits = append(d.edits, edit{line: d.now.Nodes[now].Start, node: d.old.affected(old), names: names})
	}
	d.matchChildren(old, now)
}

// replace notes that a run of siblings gave way to another. Either may be empty.
func (d *delta) replace(oldParent, nowParent int32, gap lcs.Diff) {
	olds, nows := d.old.children[oldParent], d.now.children[nowParent]
	line := 1
	switch {
	case gap.ReplStart < len(nows):
		line = d.now.Nodes[nows[gap.ReplStart]].Start
	case len(nows) > 0:
		last := d.now.Nodes[nows[len(nows)-1]]
		line = max(last.Start, last.End)
	case nowParent != d.now.root():
		line = d.now.Nodes[nowParent].Start
	}
	for _, removed := range olds[gap.Start:gap.End] {
		d.old.descend(removed, func(node int32) {
			d.edits = append(d.edits, edit{line: line, node: d.old.affected(node), names: d.old.Nodes[node].Defines})
		})
	}
	for _, added := range nows[gap.ReplStart:gap.ReplEnd] {
		d.now.descend(added, func(node int32) {
			e := edit{line: d.now.Nodes[node].Start, node: -1, names: d.now.Nodes[node].Defines}
			switch kind := d.now.Nodes[node].Kind; {
			case d.now.atLoad[node] && kind == Statement:
				e.node = d.old.root()
			case d.now.atLoad[node] || node != added:
			case kind == Statement:
				e.node = d.old.reaching(oldParent, gap.Start)
			default:
				// An arm changes its statement, and a nested function or type may be hoisted.
				e.node = d.old.enclosing(oldParent)
			}
			d.edits = append(d.edits, e)
		})
	}
}

func (s *shape) descend(node int32, visit func(int32)) {
	visit(node)
	for _, child := range s.children[node] {
		s.descend(child, visit)
	}
}

// affected returns the node whose tests a change to this one selects: the root for all that loaded the file, -1 for none.
func (s *shape) affected(node int32) int32 {
	switch kind := s.Nodes[node].Kind; {
	case kind == Statement && s.atLoad[node]:
		return s.root()
	case kind == Statement, kind == Function && s.atLoad[node]:
		return node
	case kind == Declaration && s.atLoad[node]:
		return -1
	default:
		return s.enclosing(s.parent(node))
	}
}

// enclosing returns the node that is hit whenever something directly in parent is reached.
func (s *shape) enclosing(parent int32) int32 {
	if parent == s.root() {
		return parent
	}
	switch kind := s.Nodes[parent].Kind; {
	case kind == Function:
		return parent
	case s.atLoad[parent]:
		return s.root()
	case kind == Statement:
		return parent
	default:
		return s.enclosing(s.parent(parent))
	}
}

// reaching returns the node that is hit whenever control comes to a position among parent's children.
func (s *shape) reaching(parent int32, position int) int32 {
	siblings := s.children[parent]
	before := slices.Clone(siblings[:position])
	slices.Reverse(before)
	for _, sibling := range slices.Concat(siblings[position:], before) {
		if s.Nodes[sibling].Kind == Statement {
			return sibling
		}
	}
	return s.enclosing(parent)
}
