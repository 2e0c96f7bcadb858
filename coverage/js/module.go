package js

import (
	"cmp"
	"slices"

	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/file"

	"lanehand/coverage"
)

// module adds the top level, where names are defined.
func (o *outliner) module() {
	o.top, o.demands = map[string]binding{}, map[demand]int{}
	for _, statement := range o.Body {
		if s, ok := statement.(*ast.ImportDeclaration); ok {
			for _, pair := range importsOf(s) {
				o.top[pair.to] = binding{imported: pair.from, source: sourceOf(s), ready: true}
			}
		}
		declaration := declarationIn(statement)
		for _, name := range namesOf(declaration) {
			o.top[name] = binding{ready: isHoisted(declaration), class: isClass(declaration), hoisted: isHoisted(declaration)}
		}
	}
	for _, statement := range o.Body {
		switch s := statement.(type) {
		case *ast.EmptyStatement:
		case *ast.ImportDeclaration:
			o.imports(s)
		case *ast.ExportDeclaration:
			o.exports(s)
		default:
			o.define(s, statement.Idx0(), namesOf(s))
		}
	}
	o.addDemands()
}

// define adds a top-level statement. One that can neither fail nor have effects matters only to the users of its names.
func (o *outliner) define(statement ast.Statement, at file.Idx, names []string) {
	node := coverage.Node{Kind: coverage.Statement, Defines: names}
	if len(names) > 0 {
		node.Name = names[0]
	}
	function, isFunction := statement.(*ast.FunctionDeclaration)
	if isFunction {
		node.Kind = coverage.Function
	} else if len(names) > 0 && o.inert(statement) {
		node.Kind = coverage.Declaration
	}
	before := len(o.nodes)
	o.add(nil, node, func(d *draft) {
		d.read(at, names)
		if isFunction {
			d.function(function.Function)
		} else {
			d.statement(statement)
		}
	})
	// Otherwise a declaration that is removed would count as using a name that is gone.
	o.nodes[before].Uses = slices.DeleteFunc(o.nodes[before].Uses, func(name string) bool { return slices.Contains(names, name) })
	if o.nodes[before].Start == 0 {
		// It is a helper that esbuild added.
		o.nodes = o.nodes[:before]
	}
	for _, name := range namesOf(statement) {
		o.top[name] = binding{ready: true, class: isClass(statement), hoisted: isFunction}
	}
}

// renaming is an import or export: a name on one side of a module's edge, and on the other.
type renaming struct{ from, to string }

func importsOf(s *ast.ImportDeclaration) []renaming {
	var pairs []renaming
	clause := cmp.Or(s.ImportClause, &ast.ImportClause{})
	if clause.ImportedDefaultBinding != nil {
		pairs = append(pairs, renaming{"default", clause.ImportedDefaultBinding.Name.String()})
	}
	if clause.NameSpaceImport != nil {
		pairs = append(pairs, renaming{namespace, clause.NameSpaceImport.ImportedBinding.String()})
	}
	for _, item := range cmp.Or(clause.NamedImports, &ast.NamedImports{}).ImportsList {
		pairs = append(pairs, renaming{item.IdentifierName.String(), cmp.Or(item.Alias, item.IdentifierName).String()})
	}
	return pairs
}

func exportsOf(list *ast.NamedExports) []renaming {
	var pairs []renaming
	for _, item := range cmp.Or(list, &ast.NamedExports{}).ExportsList {
		pairs = append(pairs, renaming{item.IdentifierName.String(), cmp.Or(item.Alias, item.IdentifierName).String()})
	}
	return pairs
}

func sourceOf(s *ast.ImportDeclaration) string {
	return cmp.Or(s.FromClause, &ast.FromClause{ModuleSpecifier: s.ModuleSpecifier}).ModuleSpecifier.String()
}

// inertModules are Node's own, whose loading neither fails nor changes anything.
var inertModules = []string{
	"node:assert", "node:buffer", "node:child_process", "node:crypto", "node:events", "node:fs", "node:fs/promises",
	"node:os", "node:path", "node:stream", "node:url", "node:util",
}

func (o *outliner) imports(s *ast.ImportDeclaration) {
	source := sourceOf(s)
	if !slices.Contains(inertModules, source) {
		o.load(s.Idx, "import", source)
	}
	for _, pair := range importsOf(s) {
		o.link(s.Idx, source, exported(pair.from), pair.to)
	}
}

func (o *outliner) exports(s *ast.ExportDeclaration) {
	alias, isAlias := s.AssignExpression.(*ast.Identifier)
	switch declaration := declarationIn(s); {
	case s.FromClause != nil:
		source, pairs := s.FromClause.ModuleSpecifier.String(), exportsOf(s.NamedExports)
		how := "export"
		if all := s.ExportFromClause; all != nil && all.Alias != "" {
			pairs = append(pairs, renaming{namespace, all.Alias.String()})
		} else if all != nil {
			how = "export all"
		}
		o.load(s.Idx, how, source)
		for _, pair := range pairs {
			o.link(s.Idx, source, exported(pair.from), exported(pair.to))
			o.link(s.Idx, source, contents(pair.from), contents(pair.to))
			o.link(s.Idx, source, extensible(pair.from), extensible(pair.to))
			o.link(s.Idx, source, hoisted(pair.from), hoisted(pair.to))
		}
	case s.NamedExports != nil:
		for _, pair := range exportsOf(s.NamedExports) {
			o.exportLocal(s.Idx, pair)
		}
	case isAlias && o.top[alias.Name.String()].ready:
		o.demandValue(alias)
		o.exportLocal(s.Idx, renaming{alias.Name.String(), "default"})
	case s.IsDefault:
		o.exportDeclared(declaration, s.Idx, []string{"default"})
	default:
		o.exportDeclared(declaration, s.Idx, namesOf(declaration))
	}
}

func (o *outliner) exportDeclared(declaration ast.Statement, at file.Idx, exports []string) {
	names := namesOf(declaration)
	for _, name := range exports {
		names = append(names, exported(name))
		if isHoisted(declaration) {
			o.link(at, "", "function", hoisted(name))
		}
		if isClass(declaration) {
			o.link(at, "", "class "+name, extensible(name))
		} else {
			names = append(names, extensible(name))
		}
	}
	o.define(declaration, at, names)
}

func (o *outliner) exportLocal(at file.Idx, pair renaming) {
	o.link(at, "", pair.from, exported(pair.to))
	o.link(at, "", o.extensibility(pair.from), extensible(pair.to))
	if o.top[pair.from].hoisted {
		o.link(at, "", "function", hoisted(pair.to))
	}
	if imported := o.top[pair.from].imported; imported != "" {
		o.link(at, "", hoisted(imported), hoisted(pair.to))
		o.link(at, "", contents(imported), contents(pair.to))
	}
}

// load adds the loading of a module, which can do anything.
func (o *outliner) load(at file.Idx, how, source string) {
	o.add(nil, coverage.Node{Kind: coverage.Statement, Name: source}, func(d *draft) { d.read(at, how, source) })
}

// link adds a name that stands for another.
func (o *outliner) link(at file.Idx, source, uses, defines string) {
	node := coverage.Node{Kind: coverage.Declaration, Name: defines, Defines: []string{defines}, Uses: []string{uses}}
	o.add(nil, node, func(d *draft) { d.read(at, source, uses) })
}

// declarationIn returns what an export declares, or any other statement itself.
func declarationIn(statement ast.Statement) ast.Statement {
	switch s, ok := statement.(*ast.ExportDeclaration); {
	case !ok:
		return statement
	case s.Variable != nil:
		return s.Variable
	case s.LexicalDeclaration != nil:
		return s.LexicalDeclaration
	case s.ClassDeclaration != nil:
		return s.ClassDeclaration
	case s.HoistableDeclaration != nil:
		return s.HoistableDeclaration.FunctionDeclaration
	default:
		return &ast.ExpressionStatement{Expression: s.AssignExpression}
	}
}

func isClass(statement ast.Statement) bool {
	_, ok := statement.(*ast.ClassDeclaration)
	return ok
}

func isHoisted(statement ast.Statement) bool {
	_, ok := statement.(*ast.FunctionDeclaration)
	return ok
}

func namesOf(statement ast.Statement) []string {
	var name *ast.Identifier
	switch s := statement.(type) {
	case *ast.VariableStatement:
		return boundNames(s.List)
	case *ast.LexicalDeclaration:
		return boundNames(s.List)
	case *ast.FunctionDeclaration:
		name = s.Function.Name
	case *ast.ClassDeclaration:
		name = s.Class.Name
	}
	if name == nil {
		return nil
	}
	return []string{name.Name.String()}
}
