package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// guards are the if statements of one function that ask whether a variable or field is filled yet.
type guards struct {
	*walker
	bySlot map[string][]*ast.IfStmt
	// copies gives the slot that each local was read from, as in "value, ok := cache[key]".
	copies map[string]string
	// restored has the variables that a deferred function gives such a copy back to.
	restored map[string]bool
}

func (w *walker) guardsIn(block *ast.BlockStmt) *guards {
	g := &guards{walker: w, bySlot: map[string][]*ast.IfStmt{}, copies: map[string]string{}, restored: map[string]bool{}}
	ast.Inspect(block, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.AssignStmt:
			g.noteCopies(n)
		case *ast.IfStmt:
			if init, ok := n.Init.(*ast.AssignStmt); ok {
				g.noteCopies(init)
			}
			// A labelled statement is not a node of its own.
			if _, listed := w.nodeOf[n]; listed {
				g.noteTests(n, n.Cond)
			}
		}
		return true
	})
	for _, statement := range block.List {
		if deferred, ok := statement.(*ast.DeferStmt); ok {
			g.noteRestores(deferred.Call.Fun)
		}
	}
	return g
}

// of returns the guards that may decide on a store to slot, at the end of stack. Beside a guard round the store, one
// that only fills the slot for itself does not.
func (g *guards) of(slot string, stack []ast.Node) []*ast.IfStmt {
	deciding := slices.DeleteFunc(slices.Clone(g.bySlot[slot]), func(guard *ast.IfStmt) bool {
		if guard.Else != nil || len(guard.Body.List) != 1 || slices.Contains(stack, ast.Node(guard)) {
			return false
		}
		only, assigns := guard.Body.List[0].(*ast.AssignStmt)
		return assigns && len(only.Lhs) == 1 && g.slot(only.Lhs[0]) == slot
	})
	if len(deciding) == 1 && slices.Contains(stack, ast.Node(deciding[0].Body)) {
		return deciding
	}
	return g.bySlot[slot]
}

func (g *guards) noteCopies(assignment *ast.AssignStmt) {
	for _, target := range assignment.Lhs {
		if id, ok := target.(*ast.Ident); ok && len(assignment.Rhs) == 1 {
			g.copies[id.Name] = g.slot(assignment.Rhs[0])
		}
	}
}

func (g *guards) noteRestores(deferred ast.Expr) {
	literal, ok := deferred.(*ast.FuncLit)
	if !ok {
		return
	}
	for _, statement := range literal.Body.List {
		assignment, assigns := statement.(*ast.AssignStmt)
		if !assigns || len(assignment.Lhs) != 1 {
			continue
		}
		target, isVariable := assignment.Lhs[0].(*ast.Ident)
		saved, isName := assignment.Rhs[0].(*ast.Ident)
		if isVariable && isName && g.isLocal(saved) && g.copies[saved.Name] == target.Name {
			g.restored[target.Name] = true
		}
	}
}

func (g *guards) noteTests(statement *ast.IfStmt, condition ast.Expr) {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		g.noteTests(statement, e.X)
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			g.noteTests(statement, e.X)
			g.noteTests(statement, e.Y)
		} else if slices.Contains([]string{"nil", "0", `""`}, types.ExprString(e.Y)) {
			g.noteTests(statement, e.X)
		}
	default:
		slot := g.slot(e)
		for _, slot := range []string{slot, g.copies[slot]} {
			if slot != "" && !slices.Contains(g.bySlot[slot], statement) {
				g.bySlot[slot] = append(g.bySlot[slot], statement)
			}
		}
	}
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
		if id, ok := e.Fun.(*ast.Ident); ok && id.Name == "len" && len(e.Args) == 1 {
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

func returnsEarly(guard *ast.IfStmt) bool {
	if list := guard.Body.List; len(list) > 0 {
		_, returns := list[len(list)-1].(*ast.ReturnStmt)
		return returns
	}
	return false
}

// opensWithLookup reports whether all who call a function run the same code up to the end of guard's condition.
func opensWithLookup(function *ast.BlockStmt, guard *ast.IfStmt) bool {
	at := slices.Index(function.List, ast.Stmt(guard))
	if at < 0 || guard.Else != nil {
		return false
	}
	for n := range ast.Preorder(function) {
		if n.Pos() >= guard.Body.Pos() || n == function || n == guard {
			continue
		}
		switch n := n.(type) {
		case *ast.BlockStmt:
			return false
		case *ast.CallExpr:
			if _, method, _ := methodCall(n); !slices.Contains([]string{"Load", "Lock", "Unlock", "RLock", "RUnlock"}, method) {
				return false
			}
		}
	}
	return true
}
