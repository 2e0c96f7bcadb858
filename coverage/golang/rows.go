package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// findRows marks the subtests that can be left out singly: those that a loop starts, and that share no variable.
func (w *walker) findRows() {
	ast.PreorderStack(w.file, nil, func(n ast.Node, stack []ast.Node) bool {
		statement, alone := n.(*ast.ExprStmt)
		if _, listed := w.nodeOf[n]; !alone || !listed || len(stack) < 2 || !isLoop(stack[len(stack)-2]) {
			return true
		}
		receiver, method, args := methodCall(statement.X)
		outer, named := receiver.(*ast.Ident)
		if !named || method != "Run" || len(args) != 2 || !w.isLocal(outer) {
			return true
		}
		if row, literal := args[1].(*ast.FuncLit); literal && isSubtest(row) && w.standsAlone(row, stack) {
			// The row's body becomes an inner block, so that its first flag is set after it has been entered.
			w.insertInTests(statement.Pos(), "{_lh_outer := "+outer.Name+";")
			w.insertInTests(row.Body.Lbrace, "{if !$_enter(_lh_outer, "+row.Type.Params.List[0].Names[0].Name+") {return};")
			w.insertInTests(row.End(), "}")
			w.insertInTests(statement.End(), ";$_resume(_lh_outer)}")
		}
		return true
	})
}

func isSubtest(f *ast.FuncLit) bool {
	if f.Type.Params.NumFields() != 1 || f.Type.Results.NumFields() > 0 {
		return false
	}
	t := f.Type.Params.List[0]
	return types.ExprString(t.Type) == "*testing.T" && len(t.Names) == 1 && t.Names[0].Name != "_"
}

// standsAlone reports whether a row uses nothing of its function but the loop's own variables and plain values.
func (w *walker) standsAlone(row *ast.FuncLit, stack []ast.Node) bool {
	loop := stack[len(stack)-2]
	alone := true
	// What the loop's body declares before the row may hand it a shared variable.
	ast.PreorderStack(stack[len(stack)-1], nil, func(n ast.Node, inner []ast.Node) bool {
		id, named := n.(*ast.Ident)
		if !named {
			return alone
		}
		if declared, local := w.declaration(id); local && declared < loop.Pos() {
			alone = alone && isPlain(id, inner, slices.Contains(inner, ast.Node(row)))
		}
		return alone
	})
	return alone
}

var plainTypes = []string{"string", "bool", "int", "int64", "float64", "rune", "byte"}

// isPlain reports whether a use of a local can pass nothing from one row to the next.
func isPlain(id *ast.Ident, stack []ast.Node, inRow bool) bool {
	switch around := stack[len(stack)-1].(type) {
	case *ast.AssignStmt:
		if slices.Contains(around.Lhs, ast.Expr(id)) {
			return false
		}
	case *ast.IncDecStmt:
		return false
	case *ast.UnaryExpr:
		if around.Op == token.AND {
			return false
		}
	}
	if id.Obj.Kind == ast.Con || id.Obj.Kind == ast.Typ { //nolint:staticcheck // as in declaration
		return true
	}
	field, isParameter := id.Obj.Decl.(*ast.Field) //nolint:staticcheck // as in declaration
	if !isParameter {
		return false
	}
	kind := types.ExprString(field.Type)
	return slices.Contains(plainTypes, kind) || kind == "*testing.T" && !inRow
}
