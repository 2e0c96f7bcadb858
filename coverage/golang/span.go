package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
)

// spanFunction spans all of the function, once for any number of keepers.
func (g *guards) spanFunction(k *keeper) {
	if g.whole == nil {
		g.whole = k
		g.spanRest(k, g.block.Lbrace+1)
		return
	}
	k.span = g.whole.span
	g.keepers = append(g.keepers, k)
}

// spanRest spans a function from start until it returns.
func (w *walker) spanRest(k *keeper, start token.Pos) {
	w.openSpan(start, fmt.Sprintf(";$_span(%s, 1);defer $_span(%[1]s, -1);", w.span(k)))
}

// spanBody spans all of a guard's body, since a value may be stored first and built afterwards. A span that is left
// open ends with the test.
func (w *walker) spanBody(k *keeper, asking *guard) {
	span := w.span(k)
	closing := fmt.Sprintf("$_span(%s, -1);", span)
	w.openSpan(asking.body.Lbrace+1, fmt.Sprintf("$_span(%s, 1);", span))
	ast.PreorderStack(asking.body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			w.insert(n.Pos(), "defer "+closing)
		case *ast.BranchStmt:
			if n.Tok == token.CONTINUE && !slices.ContainsFunc(stack, isLoop) {
				w.insert(n.Pos(), closing)
			}
		}
		return true
	})
	// Beside other arms, the compiler may need the body to end as it does.
	last := asking.body.List[len(asking.body.List)-1]
	if !asking.hasOthers || goesOn(last) {
		w.insert(last.End(), ";"+closing)
	}
}

// goesOn reports whether a statement is of a kind that cannot end a function.
func goesOn(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.ExprStmt:
		call, isCall := ast.Unparen(s.X).(*ast.CallExpr)
		return !isCall || !isName(ast.Unparen(call.Fun), "panic")
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.RangeStmt:
		return true
	case *ast.IfStmt:
		return s.Else == nil
	}
	return false
}

func isLoop(n ast.Node) bool {
	switch n.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// span adds a keeper, and returns the arguments that name it to the recorder.
func (w *walker) span(k *keeper) string {
	k.span = len(w.keepers)
	w.keepers = append(w.keepers, k)
	return fmt.Sprintf(`&_lhk_@[%d], "span @ %[1]d"`, k.span)
}
