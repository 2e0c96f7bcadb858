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
	// source is the module that it was imported from.
	source string
	// ready says that reading it at this point of the module cannot fail.
	ready bool
	// class says that a class declaration makes it.
	class bool
	// hoisted says that a function declaration makes it.
	hoisted bool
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

// extensible names whether an export can be a base class, which no edit inside a class changes.
func extensible(name string) string { return ".class " + name }

// hoisted names whether an export can be read before its module has run, as in a cycle.
func hoisted(name string) string { return ".hoisted " + name }

// extensibility returns the name that decides whether a top-level name can be a base class.
func (o *outliner) extensibility(name string) string {
	switch b := o.top[name]; {
	case b.imported != "":
		return extensible(b.imported)
	case b.class:
		return "class " + name
	default:
		return name
	}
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
	if filler := enumFiller(e); filler != nil {
		// Other compilers give its members no lines, or inline them, so they count as part of the statement.
		d.read(filler.Start, filler.ParameterList, filler.Body)
	} else {
		d.read(e.Callee)
	}
	d.read(e.ArgumentList, e.RightParenthesis)
}

// enumFiller returns the function in `((E) => {...})(E || {})`, which is esbuild's form of an enum or a namespace.
func enumFiller(e *ast.CallExpression) *ast.ArrowFunctionLiteral {
	filler, ok := e.Callee.(*ast.ArrowFunctionLiteral)
	if !ok || filler.Async || len(e.ArgumentList) != 1 || !startsEmpty(e.ArgumentList[0]) {
		return nil
	}
	return filler
}

// startsEmpty reports whether an expression comes down to {} the first time, as `E || (E = {})` does.
func startsEmpty(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.AssignExpression:
		return startsEmpty(e.Right)
	case *ast.BinaryExpression:
		return startsEmpty(e.Right)
	case *ast.ObjectLiteral:
		return len(e.Value) == 0
	}
	return false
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
