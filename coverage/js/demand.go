package js

import (
	"cmp"
	"maps"
	"slices"

	"github.com/grafana/sobek/ast"

	"lanehand/coverage"
)

// demand is what a declaration needs of a name for its module to load. It is a statement of its own, so that other edits
// to the declaration, or to the name's value, still select only their users.
type demand struct {
	// text says what is needed, and of which module.
	text string
	// uses is the name whose change may leave it unmet, if any.
	uses string
}

// demandValue notes the reading of an import, which throws if a mock lacks it or a cycle has not yet made it.
func (o *outliner) demandValue(name *ast.Identifier) {
	if b := o.top[name.Name.String()]; b.imported != "" && b.imported != namespace {
		o.demand(name, demand{text: "read " + b.imported + " " + b.source, uses: hoisted(b.imported)})
	}
}

// demandBase notes that a class extends a name, which throws unless that is a constructor.
func (o *outliner) demandBase(name *ast.Identifier) {
	if b := o.top[name.Name.String()]; !b.class {
		uses := o.extensibility(name.Name.String())
		o.demand(name, demand{text: "extend " + uses + " " + b.source, uses: uses})
	}
}

func (o *outliner) demand(name *ast.Identifier, d demand) {
	o.demands[d] = cmp.Or(o.demands[d], o.line(name.Idx), 1)
}

// addDemands adds each once, in an order that no edit changes. They span no line.
func (o *outliner) addDemands() {
	for _, d := range slices.SortedFunc(maps.Keys(o.demands), func(a, b demand) int { return cmp.Compare(a.text, b.text) }) {
		node := coverage.Node{Kind: coverage.Statement, Parent: -1, Start: o.demands[d], Hash: hashOf([]byte(d.text))}
		if d.uses != "" {
			node.Uses = []string{d.uses}
		}
		o.nodes = append(o.nodes, node)
	}
}
