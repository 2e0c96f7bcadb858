package golang

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"lanehand/coverage"
)

// exportPrefix marks a name that another package reaches through an import, apart from fields and methods.
const exportPrefix = ".."

func (w *walker) declarations() {
	w.header()
	examples := map[string]*doc.Example{}
	for _, example := range doc.Examples(w.file) {
		examples["Example"+example.Name] = example
	}
	for _, decl := range w.file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			w.topFunction(decl, examples[decl.Name.Name])
		case *ast.GenDecl:
			if decl.Tok != token.IMPORT {
				w.specs(decl)
			}
		}
	}
}

func (w *walker) topFunction(decl *ast.FuncDecl, example *doc.Example) {
	name, parent := decl.Name.Name, -1
	if decl.Recv == nil && (name == "init" || name == "TestMain") {
		parent = w.add(coverage.Statement, -1, decl)
		w.node(parent).Name = name
	}
	node := w.add(coverage.Function, parent, decl)
	w.node(node).Name, w.node(node).Defines = name, w.definedAs(name)
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		receiver, _, _ := strings.Cut(strings.Trim(types.ExprString(decl.Recv.List[0].Type), "(*)"), "[")
		w.node(node).Name, w.node(node).Defines = receiver+"."+name, []string{member(name)}
		// An exported method may satisfy an interface that we never see, or be found by reflection.
		if ast.IsExported(name) {
			w.node(node).Defines = w.definedAs(receiver)
		}
	}
	if decl.Body == nil {
		return
	}
	w.noteTrimmable(decl)
	start := decl.Body.Lbrace + 1
	switch {
	case decl.Recv != nil:
	case name == "TestMain":
		w.insertInTests(start, `defer $_turn("", 0);`)
	case isTest(decl):
		w.test(decl)
	case example != nil && (example.Output != "" || example.EmptyOutput):
		w.salts[node] = fmt.Sprint(example.Output, example.Unordered)
		w.tests = append(w.tests, testFunc{name: name, line: w.line(decl.Pos())})
		w.insertInTests(start, fmt.Sprintf(`$_turn(%q, 1);defer $_turn(%[1]q, -1);`, name))
	}
	w.function(node, decl.Body)
}

func isTest(decl *ast.FuncDecl) bool {
	for prefix, parameter := range map[string]string{"Test": "T", "Fuzz": "F"} {
		rest, found := strings.CutPrefix(decl.Name.Name, prefix)
		first, _ := utf8.DecodeRuneInString(rest)
		if found && !unicode.IsLower(first) && decl.Recv == nil && decl.Type.Params.NumFields() == 1 {
			kind := types.ExprString(decl.Type.Params.List[0].Type)
			return kind == "*"+parameter || strings.HasSuffix(kind, "."+parameter)
		}
	}
	return false
}

func (w *walker) test(decl *ast.FuncDecl) {
	parameter, name := decl.Type.Params.List[0], "_lh_t"
	switch {
	case len(parameter.Names) == 0:
		w.insertInTests(parameter.Pos(), name+" ")
	case parameter.Names[0].Name == "_":
		w.insertInTests(parameter.Names[0].End(), name[1:])
	default:
		name = parameter.Names[0].Name
	}
	w.insertInTests(decl.Body.Lbrace+1, "$_test("+name+");")
	parallel := slices.ContainsFunc(decl.Body.List, func(s ast.Stmt) bool { return parallelReceiver(s) == name })
	w.tests = append(w.tests, testFunc{name: decl.Name.Name, line: w.line(decl.Pos()), parallel: parallel})
}

func (w *walker) specs(decl *ast.GenDecl) {
	valued := -1
	for position, spec := range decl.Specs {
		var syntax ast.Node = spec
		if !decl.Lparen.IsValid() {
			syntax = decl
		}
		node := w.add(coverage.Declaration, -1, syntax)
		w.salts[node] = decl.Tok.String()
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			w.node(node).Name, w.node(node).Defines = spec.Name.Name, w.definedAs(spec.Name.Name)
		case *ast.ValueSpec:
			w.node(node).Name = spec.Names[0].Name
			for _, name := range spec.Names {
				w.node(node).Defines = append(w.node(node).Defines, w.definedAs(name.Name)...)
			}
			if decl.Tok == token.VAR {
				w.variable(node, decl, spec)
				break
			}
			if len(spec.Values) > 0 {
				valued = node
			}
			if valued >= 0 && (valued != node || mentions(spec, "iota")) {
				w.repeats[node], w.salts[node] = valued, fmt.Sprint("const ", position)
			}
		}
		w.nodeOf[spec] = node
		w.literals(node, spec)
	}
}

var embedPatterns = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\S+")

func (w *walker) variable(node int, decl *ast.GenDecl, spec *ast.ValueSpec) {
	if slices.ContainsFunc(spec.Values, w.mayAct) {
		w.node(node).Kind = coverage.Statement
	}
	// The directive may stand apart from its variable, so it need not be the doc comment.
	from := w.file.Name.End()
	if node > 0 {
		from = w.ranges[node-1][1]
	}
	if decl.Lparen.IsValid() {
		from = max(from, decl.Lparen)
	}
	first, _ := slices.BinarySearchFunc(w.file.Comments, from, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	for _, group := range w.file.Comments[first:] {
		if group.Pos() > spec.Pos() {
			break
		}
		for _, comment := range group.List {
			if patterns, ok := strings.CutPrefix(comment.Text, "//go:embed "); ok {
				w.embeds = append(w.embeds, embedded{names: w.node(node).Defines, patterns: embedPatterns.FindAllString(patterns, -1)})
			}
		}
	}
}

// harmless matches the functions and conversions whose call neither fails nor has effects.
var harmless = regexp.MustCompile(`^(errors\.New|fmt\.(Errorf|Sprintf?)|sync\.Once\w+|reflect\.Type(Of|For)|time\.Duration|` +
	`strings\.(Split|Fields|Join|To(Upper|Lower)|Trim\w*)|new|len|cap|min|max|append|string|byte|rune|u?int\d*|float\d+)$`)

// mayAct reports whether evaluating e can do more than yield a value.
func (w *walker) mayAct(e ast.Expr) (acts bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			acts = acts || !w.isHarmless(n)
		case *ast.SliceExpr, *ast.TypeAssertExpr:
			acts = true
		case *ast.IndexExpr:
			// A name in brackets is more often a type argument or a map's key, which cannot be out of range.
			literal, _ := n.Index.(*ast.BasicLit)
			_, computed := n.Index.(*ast.BinaryExpr)
			acts = acts || computed || literal != nil && literal.Kind == token.INT
		}
		return !acts
	})
	return acts
}

func (w *walker) isHarmless(call *ast.CallExpr) bool {
	switch function := ast.Unparen(call.Fun).(type) {
	case *ast.ArrayType, *ast.MapType, *ast.StarExpr:
		return true
	case *ast.Ident:
		return harmless.MatchString(function.Name) || function.Name == "make" && len(call.Args) == 1
	}
	name := w.qualified(call.Fun)
	if name == "regexp.MustCompile" && len(call.Args) == 1 {
		if literal, ok := call.Args[0].(*ast.BasicLit); ok {
			pattern, _ := strconv.Unquote(literal.Value)
			_, err := regexp.Compile(pattern)
			return err == nil
		}
	}
	return harmless.MatchString(name)
}

func (w *walker) definedAs(name string) []string {
	switch {
	case name == "_":
		return nil
	case ast.IsExported(name):
		return []string{name, exportPrefix + name, exportPrefix + w.file.Name.Name + "." + name}
	default:
		return []string{name}
	}
}

// member names a field or method, of whichever type. One that is not exported cannot be meant in another folder.
func member(name string) string {
	if ast.IsExported(name) {
		return "." + name
	}
	return "the member " + name
}

// exportOf names a member of another package. A qualifier that is no alias is that package's own name.
func (w *walker) exportOf(qualifier, name string) string {
	if w.aliases[qualifier] {
		return exportPrefix + name
	}
	return exportPrefix + qualifier + "." + name
}

func mentions(syntax ast.Node, name string) bool {
	for n := range ast.Preorder(syntax) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			return true
		}
	}
	return false
}
