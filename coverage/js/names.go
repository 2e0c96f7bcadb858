package js

import (
	"slices"

	"github.com/grafana/sobek/ast"

	"lanehand/coverage"
)

// binding is what a top-level name stands for.
type binding struct {
	// imported is the export that it was imported from, or namespace.
	imported string
	// ready says that reading it at this point of the module cannot fail.
	ready bool
}

const namespace = "*"

// exported is the name by which every file knows an export.
func exported(name string) string { return "." + name }

// contents names all that is in an export, should it be a namespace. It is used where the export is taken as a whole.
func contents(name string) string {
	if name == namespace {
		return coverage.AnyName
	}
	return ".*" + name
}

// reference reads a name, with the members that are taken from it.
func (d *draft) reference(identifier *ast.Identifier, members []string) {
	name := identifier.Name.String()
	d.read(identifier.Idx)
	d.write(name)
	b, declared := d.top[name]
	if !declared {
		return
	}
	d.write("top")
	d.Uses = append(d.Uses, name)
	if b.imported == "" {
		return
	}
	last := b.imported
	for _, last = range members {
		d.Uses = append(d.Uses, exported(last))
	}
	d.Uses = append(d.Uses, contents(last))
}

func (d *draft) member(e *ast.DotExpression) {
	var members []string
	var object ast.Expression = e
	for dot := e; dot != nil; dot, _ = object.(*ast.DotExpression) {
		members, object = append(members, dot.Identifier.Name.String()), dot.Left
		d.read(dot.Identifier.Idx)
		d.write("." + dot.Identifier.Name.String())
	}
	if root, ok := object.(*ast.Identifier); ok {
		slices.Reverse(members)
		d.reference(root, members)
	} else {
		d.read(object)
	}
}

// loading are the functions that return a module, whose exports may then be used under any name.
var loading = []string{"import", "require", "importActual", "requireActual", "importMock", "requireMock", "glob"}

func (d *draft) call(e *ast.CallExpression) {
	if slices.Contains(loading, calleeName(e.Callee)) {
		d.Uses = append(d.Uses, coverage.AnyName)
	}
	d.write("call")
	d.read(e.Callee, e.ArgumentList, e.RightParenthesis)
}

func calleeName(callee ast.Expression) string {
	switch c := callee.(type) {
	case *ast.DynamicImportExpression:
		return "import"
	case *ast.Identifier:
		return c.Name.String()
	case *ast.DotExpression:
		return c.Identifier.Name.String()
	}
	return ""
}

func boundNames(bindings []*ast.Binding) []string {
	var names []string
	for _, b := range bindings {
		names = appendTargets(names, b.Target)
	}
	return names
}

func appendTargets(names []string, targets ...ast.Expression) []string {
	for _, target := range targets {
		switch t := target.(type) {
		case *ast.Identifier:
			names = append(names, t.Name.String())
		case *ast.AssignExpression:
			names = appendTargets(names, t.Left)
		case *ast.ArrayPattern:
			names = appendTargets(appendTargets(names, t.Elements...), t.Rest)
		case *ast.ObjectPattern:
			for _, property := range t.Properties {
				names = appendTargets(names, property)
			}
			names = appendTargets(names, t.Rest)
		case *ast.PropertyShort:
			names = append(names, t.Name.Name.String())
		case *ast.PropertyKeyed:
			names = appendTargets(names, t.Value)
		}
	}
	return names
}
