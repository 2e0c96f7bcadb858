package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"

	"lanehand/coverage"
)

// source is all that we derive from one file's content. It never changes once parsed.
type source struct {
	content     []byte
	outline     coverage.Outline
	invalidLine int
	// blocks gives the nodes that each flag stands for.
	blocks  [][]int
	inserts []insert
	tests   []testFunc
	keepers []*keeper
	embeds  []embedded
	// called has the tests that its code may start by itself, and any flag with which it may choose some.
	called []string
	// ambiguous is set if a keeper's guard may ask for another field than the one of that name which is stored.
	ambiguous bool
}

type testFunc struct {
	name string
	line int
	// parallel says that it calls t.Parallel itself, and so waits before it really starts.
	parallel bool
}

// embedded is a variable filled by go:embed.
type embedded struct {
	names, patterns []string
}

// walker builds a source from its syntax.
type walker struct {
	*source
	file      *ast.File
	positions *token.File
	// ranges and salts are by node: what it spans, and what its hash covers beyond its tokens.
	ranges [][2]token.Pos
	salts  []string
	nodeOf map[ast.Node]int
	// imports gives the path behind each name that an import declares.
	imports map[string]string
	// aliases are those of the names that the file has chosen itself.
	aliases map[string]bool
	// repeats gives, for a constant without a value, the node whose value it repeats.
	repeats map[int]int
	fields  fieldMarks
	// storedLiterals may mark a state, and so guard a kept value.
	storedLiterals map[string]bool
	// flags gives the flag of the basic block that starts at a position.
	flags map[token.Pos]int
}

func parse(content []byte) *source { return parseMarked(content, nil) }

func parseMarked(content []byte, fields fieldMarks) *source {
	s := &source{content: content, outline: coverage.Outline{FolderScope: true}}
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", content, parser.ParseComments)
	if err != nil {
		s.outline.Invalid = err.Error()
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			s.outline.Invalid, s.invalidLine = list[0].Msg, list[0].Pos.Line
		}
		return s
	}
	w := &walker{
		source: s, file: file, positions: set.File(file.FileStart), fields: fields, flags: map[token.Pos]int{},
		nodeOf: map[ast.Node]int{}, imports: map[string]string{}, aliases: map[string]bool{}, repeats: map[int]int{},
	}
	w.declarations()
	w.fingerprint()
	w.noteCalled()
	w.findKeepers()
	w.findRows()
	return s
}

// add appends a node, and returns its index.
func (w *walker) add(kind coverage.Kind, parent int, syntax ast.Node) int {
	index := len(w.outline.Nodes)
	w.outline.Nodes = append(w.outline.Nodes, coverage.Node{Kind: kind, Parent: parent, Start: w.line(syntax.Pos()), End: w.line(syntax.End() - 1)})
	w.ranges, w.salts = append(w.ranges, [2]token.Pos{syntax.Pos(), syntax.End()}), append(w.salts, "")
	w.nodeOf[syntax] = index
	return index
}

func (w *walker) node(index int) *coverage.Node { return &w.outline.Nodes[index] }

// line ignores //line directives, which speak of other files.
func (w *walker) line(pos token.Pos) int { return w.positions.PositionFor(pos, false).Line }

// declaration returns where an identifier was declared, if that is inside a function or type of this file.
func (w *walker) declaration(id *ast.Ident) (token.Pos, bool) {
	//nolint:staticcheck // The parser's own resolution is enough to tell locals apart, and needs no other file.
	if object := id.Obj; object != nil && w.file.Scope.Lookup(id.Name) != object {
		return object.Pos(), true
	}
	return token.NoPos, false
}

func (w *walker) isLocal(id *ast.Ident) bool {
	_, local := w.declaration(id)
	return local
}

// qualified returns "path.Name" if e names a member of an imported package, or "".
func (w *walker) qualified(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return w.qualified(e.X)
	case *ast.IndexListExpr:
		return w.qualified(e.X)
	case *ast.SelectorExpr:
		if id, ok := e.X.(*ast.Ident); ok && !w.isLocal(id) && w.imports[id.Name] != "" {
			return w.imports[id.Name] + "." + e.Sel.Name
		}
	}
	return ""
}
