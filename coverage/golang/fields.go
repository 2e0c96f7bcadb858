package golang

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

// A function that asks for one struct's field, and then stores another's of the same name, keeps nothing. Only types can
// tell the two apart. They are taken from the package alone, which needs no build.

// fieldMarks has, by the offset of a selector's name, a mark that only the selectors of the same field share.
type fieldMarks map[int]string

// typed has some sources as they are parsed with the types of their whole package.
type typed struct{ whole, sources []*source }

// tellFieldsApart parses again, with types, those units that may take two fields for one.
func (l *language) tellFieldsApart(units, whole []*unit) {
	units = slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return !u.ambiguous })
	if len(units) == 0 {
		return
	}
	var now typed
	for _, u := range whole {
		now.whole = append(now.whole, u.plain)
	}
	if last, ok := l.typed.Load(units[0].path); ok && slices.Equal(last.(typed).whole, now.whole) {
		now = last.(typed)
	} else {
		now.sources = parseWithTypes(units, whole)
		l.typed.Store(units[0].path, now)
	}
	for i, u := range units {
		u.source = now.sources[i]
	}
}

func parseWithTypes(units, whole []*unit) (sources []*source) {
	positions := token.NewFileSet()
	files := map[*unit]*ast.File{}
	var all []*ast.File
	for _, u := range whole {
		// Whatever a syntax error leaves out stays unknown.
		files[u], _ = parser.ParseFile(positions, u.path, u.content, parser.SkipObjectResolution)
		if !slices.Contains(units, u) {
			dropBodies(files[u])
		}
		all = append(all, files[u])
	}
	info := &types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}}
	config := types.Config{Importer: noImports{}, FakeImportC: true, Error: func(error) {}}
	_, _ = config.Check("", positions, all, info)
	for _, u := range units {
		sources = append(sources, parseMarked(u.content, marksIn(files[u], positions, info)))
	}
	return sources
}

func dropBodies(file *ast.File) {
	for _, decl := range file.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}

type noImports struct{}

func (noImports) Import(string) (*types.Package, error) { return nil, errors.ErrUnsupported }

// marksIn leaves out each name that the file also selects from something of an unknown type, as that may be any field.
func marksIn(file *ast.File, positions *token.FileSet, info *types.Info) fieldMarks {
	var selectors []*ast.SelectorExpr
	unknown := map[string]bool{}
	for n := range ast.Preorder(file) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			selectors = append(selectors, selector)
			unknown[selector.Sel.Name] = unknown[selector.Sel.Name] || info.Selections[selector] == nil
		}
	}
	marks := fieldMarks{}
	for _, selector := range selectors {
		if selected := info.Selections[selector]; !unknown[selector.Sel.Name] && selected.Kind() == types.FieldVal {
			marks[positions.File(file.FileStart).Offset(selector.Sel.Pos())] = fmt.Sprint(" ", selected.Obj().Pos())
		}
	}
	return marks
}
