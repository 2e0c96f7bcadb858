package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// question is one thing that a guard's condition looks at.
type question struct {
	// asked is a variable, a field or a call. If that is read into a local first, both are questions.
	asked ast.Expr
	// empty is set if the condition is true where there is nothing yet, as in "== nil" and "!ok".
	empty bool
}

// questionsIn finds the flags of a condition, and all that it compares with a sentinel.
func (g *guards) questionsIn(condition ast.Expr, empty bool) []question {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		return g.questionsIn(e.X, !empty)
	case *ast.BinaryExpr:
		switch {
		case e.Op == token.LAND || e.Op == token.LOR:
			return append(g.questionsIn(e.X, empty), g.questionsIn(e.Y, empty)...)
		case g.isSentinel(e.Y):
			return g.questionsIn(e.X, empty != slices.Contains([]token.Token{token.EQL, token.LSS, token.LEQ}, e.Op))
		case g.isSentinel(e.X):
			return g.questionsIn(e.Y, empty != slices.Contains([]token.Token{token.EQL, token.GTR, token.GEQ}, e.Op))
		}
		return nil
	case *ast.Ident:
		// A call's error says nothing of what its object holds.
		_, isCall := g.copies[e.Name].(*ast.CallExpr)
		if g.copies[e.Name] != nil && (!isCall || !strings.HasPrefix(e.Name, "err")) {
			return []question{{e, empty}, {g.copies[e.Name], empty}}
		}
	}
	return []question{{condition, empty}}
}

// isSentinel reports whether a value may stand for "not yet", or for "done". Any name from outside the function may.
func (w *walker) isSentinel(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return sentinel.MatchString(e.Value) || w.storedLiterals[e.Value]
	case *ast.UnaryExpr:
		return w.isSentinel(e.X)
	case *ast.Ident:
		return !w.isLocal(e)
	}
	return false
}

// findStoredLiterals returns those that the file puts into a field or a package variable, as in "state = 2".
func (w *walker) findStoredLiterals() map[string]bool {
	stored := map[string]bool{}
	note := func(value ast.Expr) {
		if literal, ok := value.(*ast.BasicLit); ok {
			stored[literal.Value] = true
		}
	}
	for n := range ast.Preorder(w.file) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if n.Tok == token.ASSIGN && w.ownerOf(n.Lhs[i]) != "" {
					note(value)
				}
			}
		case *ast.CallExpr:
			if _, method, _ := methodCall(n); len(n.Args) > 0 && storingWord.MatchString(method) {
				note(n.Args[len(n.Args)-1])
			}
		}
	}
	return stored
}

// storingWord matches the methods and functions of sync/atomic that store their last argument.
var storingWord = regexp.MustCompile(`^(Store|Swap|CompareAndSwap)`)

// sentinel leaves out characters and other numbers, which code compares with as it goes through its input.
var sentinel = regexp.MustCompile("^([01]|0?\\.0*|[\"`]\\w*[\"`])$")

func equality(x, y ast.Expr) ast.Expr { return &ast.BinaryExpr{X: x, Op: token.EQL, Y: y} }

// thePackage is the owner of its variables and functions.
const thePackage = "package"

// ownerOf gives the text of the object whose field or method e is or calls, or thePackage, or "".
func (w *walker) ownerOf(e ast.Expr) string {
	switch e := unindexed(e).(type) {
	case *ast.Ident:
		if !w.isLocal(e) && types.Universe.Lookup(e.Name) == nil {
			return thePackage
		}
	case *ast.SelectorExpr:
		if w.qualified(e) == "" {
			return types.ExprString(e.X)
		}
	case *ast.CallExpr:
		if isName(e.Fun, "len") && len(e.Args) == 1 {
			return w.ownerOf(e.Args[0])
		}
		return w.ownerOf(e.Fun)
	}
	return ""
}

// slot names the variable ("cache") or field (".cache") that e reads or writes, or is "". A field may have a mark.
func (w *walker) slot(e ast.Expr) string {
	switch e := unindexed(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return "." + e.Sel.Name + w.fields[w.positions.Offset(e.Sel.Pos())]
	case *ast.TypeAssertExpr:
		return w.slot(e.X)
	case *ast.CallExpr:
		if receiver, method, _ := methodCall(e); method == "Load" || method == "Get" {
			return w.slot(receiver)
		}
		if isName(e.Fun, "len") && len(e.Args) == 1 {
			return w.slot(e.Args[0])
		}
	}
	return ""
}

// unindexed strips indexes, parentheses and dereferences.
func unindexed(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return unindexed(e.X)
	case *ast.StarExpr:
		return unindexed(e.X)
	default:
		return e
	}
}
