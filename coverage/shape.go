package coverage

import (
	"fmt"
	"hash/maphash"
	"os"
	"path"
	"slices"
	"sync"
)

// shape is an outline with the indexes that selection needs. Its root, the file, is the node after the last.
type shape struct {
	Outline
	children [][]int32
	// deep covers each node's hash and those of all below it.
	deep []uint64
	// atLoad marks the nodes that are reached by loading the file: they lie within declarations alone.
	atLoad  []bool
	users   map[string][]int32
	defined map[string]bool
	// spanning gives the nodes that span each line, parents first.
	spanning func() [][]int32
}

var deepSeed = maphash.MakeSeed()

func newShape(o Outline) *shape {
	n := len(o.Nodes)
	s := &shape{
		Outline: o, children: make([][]int32, n+1), deep: make([]uint64, n+1), atLoad: make([]bool, n),
		users: map[string][]int32{}, defined: map[string]bool{},
	}
	for i, node := range o.Nodes {
		parent := s.parent(int32(i))
		s.children[parent] = append(s.children[parent], int32(i))
		s.atLoad[i] = parent == s.root() || s.atLoad[parent] && o.Nodes[parent].Kind == Declaration
		for _, name := range node.Uses {
			s.users[name] = append(s.users[name], int32(i))
		}
		for _, name := range node.Defines {
			s.defined[name] = true
		}
	}
	for i := n - 1; i >= -1; i-- {
		node, own := s.root(), o.Invalid
		if i >= 0 {
			node, own = int32(i), s.own(int32(i))
		}
		s.deep[node] = maphash.String(deepSeed, own)
		for _, child := range s.children[node] {
			s.deep[node] = maphash.Comparable(deepSeed, [2]uint64{s.deep[node], s.deep[child]})
		}
	}
	s.spanning = sync.OnceValue(s.indexLines)
	return s
}

func (s *shape) root() int32 { return int32(len(s.Nodes)) }

func (s *shape) parent(node int32) int32 {
	if parent := s.Nodes[node].Parent; parent >= 0 {
		return int32(parent)
	}
	return s.root()
}

// label is what an edited node has in common with its earlier self.
func (s *shape) label(node int32) string {
	return string(s.Nodes[node].Kind) + " " + s.Nodes[node].Name
}

// own identifies a node apart from its children.
func (s *shape) own(node int32) string { return s.label(node) + " " + s.Nodes[node].Hash }

func (s *shape) indexLines() [][]int32 {
	var lines [][]int32
	for i, node := range s.Nodes {
		for len(lines) <= node.End {
			lines = append(lines, nil)
		}
		for line := max(node.Start, 1); line <= node.End; line++ {
			lines[line] = append(lines[line], int32(i))
		}
	}
	return lines
}

func (s *shape) at(line int) []int32 {
	if lines := s.spanning(); line > 0 && line < len(lines) {
		return lines[line]
	}
	return nil
}

// resolve turns hits into sorted nodes, with their ancestors.
func (s *shape) resolve(hits Hits) []int32 {
	var nodes []int32
	seen := make([]bool, len(s.Nodes))
	hit := func(node int32) {
		for ; node >= 0 && node < s.root() && !seen[node]; node = s.parent(node) {
			seen[node], nodes = true, append(nodes, node)
		}
	}
	for _, node := range hits.Nodes {
		hit(int32(node))
	}
	for _, line := range hits.Entered {
		for _, node := range s.at(line) {
			if s.Nodes[node].Kind == Function {
				hit(node)
			}
		}
	}
	for _, line := range hits.Lines {
		// passed has the functions that share the line with what surrounds them and were not entered, and all in them.
		var passed []int32
		for _, node := range s.at(line) {
			switch n := s.Nodes[node]; {
			case slices.Contains(passed, s.parent(node)), n.Kind == Function && !seen[node] && s.sharesLine(node, line):
				passed = append(passed, node)
			case n.Kind != Function:
				hit(node)
			}
		}
	}
	slices.Sort(nodes)
	return nodes
}

// sharesLine reports whether a function's line is also run by the code that creates the function.
func (s *shape) sharesLine(function int32, line int) bool {
	n := s.Nodes[function]
	return line == n.Start || line == n.End && n.Parent >= 0 && s.Nodes[n.Parent].Kind == Statement && s.Nodes[n.Parent].End >= line
}

// outlineKey has the toolchain in it, since what one interpreter refuses another may accept.
func outlineKey(revision, toolchain, file, version string) string {
	return versionOf([]byte(revision + "\x00" + toolchain + "\x00" + path.Ext(file) + "\x00" + version))
}

// shapeOf returns the cached shape of a file as it is now, or nil.
func (q *query) shapeOf(p *project, file string) *shape {
	return q.cachedShape(outlineKey(p.revision, p.Toolchain, file, q.tree.load(file).version))
}

// shapeIn is shapeOf for a source as a batch recorded it.
func (q *query) shapeIn(p *project, b *batch, source int32) *shape {
	f := b.Facts[source]
	return q.cachedShape(outlineKey(p.revision, b.Toolchain, f.Name, f.Value))
}

func (q *query) cachedShape(key string) *shape {
	if cached, ok := q.blobs.shapes.Load(key); ok {
		return cached.(*shape)
	}
	var outline Outline
	if !q.blobs.read(outlinesFolder, key, &outline) {
		return nil
	}
	s := newShape(outline)
	q.blobs.shapes.Store(key, s)
	return s
}

// analyse caches the shapes of files as they are now, asking the language once for all that are unknown.
func (q *query) analyse(p *project, files []string) error {
	var sources []Source
	for _, file := range files {
		e := q.tree.load(file)
		if e.stamp.size > maxHashed || !e.stamp.mode.IsRegular() || q.shapeOf(p, file) != nil {
			continue
		}
		// A file that cannot be read has no shape, which selects its tests.
		if content, err := os.ReadFile(e.abs); err == nil {
			sources = append(sources, Source{Path: file, Content: content})
		}
	}
	if len(sources) == 0 {
		return nil
	}
	outlines, err := p.language.Outline(q.ctx, q.w, p.Project, sources)
	if err == nil && len(outlines) != len(sources) {
		err = fmt.Errorf("got %d outlines for %d files", len(outlines), len(sources))
	}
	if err != nil {
		return fmt.Errorf("analyse the sources of %s: %w", p, err)
	}
	for i, source := range sources {
		key := outlineKey(p.revision, p.Toolchain, source.Path, versionOf(source.Content))
		q.blobs.shapes.Store(key, newShape(outlines[i]))
		if err := q.blobs.write(outlinesFolder, key, outlines[i]); err != nil {
			return err
		}
	}
	return nil
}
