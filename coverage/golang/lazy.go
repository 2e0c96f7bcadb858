package golang

import (
	"fmt"
	"go/ast"
	"strings"
)

// keepLazy reports whether n hands a function to the package sync, which calls it for some users of its result only.
func (w *walker) keepLazy(n ast.Node, above []ast.Node) bool {
	switch n := n.(type) {
	case *ast.CallExpr:
		receiver, method, args := methodCall(n)
		_, alone := above[len(above)-1].(*ast.ExprStmt)
		switch name := w.qualified(n.Fun); {
		case strings.HasPrefix(name, "sync.Once") && len(n.Args) == 1:
			results := map[string]int{"sync.OnceFunc": 0, "sync.OnceValue": 1, "sync.OnceValues": 2}[name]
			w.wrap(n.Args[0], fmt.Sprint("$_keep", results), w.heldAt(above))
			return true
		case name == "" && method == "Do" && len(args) == 1 && alone:
			w.keepOnce(receiver, args[0], above)
			return true
		}
	case *ast.CompositeLit:
		for _, element := range n.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok && w.qualified(n.Type) == "sync.Pool" {
				w.wrap(field.Value, "$_keepNew", w.heldAt(above))
			}
		}
	case *ast.AssignStmt:
		// As in "e.pool.New = func() any { ... }".
		field, isField := n.Lhs[0].(*ast.SelectorExpr)
		if literal, ok := n.Rhs[0].(*ast.FuncLit); ok && isField && field.Sel.Name == "New" {
			k := &keeper{names: w.namesOf(field.X), guard: -1, fill: -1}
			w.spanRest(k, literal.Body.Lbrace+1)
		}
	}
	return false
}

// keepOnce handles "once.Do(f)".
func (w *walker) keepOnce(once, f ast.Expr, stack []ast.Node) {
	k := &keeper{names: w.globalNames(once), guard: w.enclosingNode(stack), fill: -1}
	if literal, ok := f.(*ast.FuncLit); ok {
		k.fill = w.nodeOf[literal]
		w.spanRest(k, literal.Body.Lbrace+1)
		return
	}
	// Without types we cannot tell that f is a function, so the span goes round the statement.
	statement := stack[len(stack)-1]
	if _, listed := w.nodeOf[statement]; listed {
		span := w.span(k)
		w.insert(statement.Pos(), fmt.Sprintf("$_span(%s, 1);", span))
		w.insert(statement.End(), fmt.Sprintf(";$_span(%s, -1)", span))
	}
}

// wrap has a function of the stub span each call of another.
func (w *walker) wrap(function ast.Expr, wrapper string, k *keeper) {
	w.insert(function.Pos(), fmt.Sprintf("%s(%s, ", wrapper, w.span(k)))
	w.insert(function.End(), ")")
}

// heldAt returns the keeper for a value that is held by whatever it is assigned to.
func (w *walker) heldAt(above []ast.Node) *keeper {
	k := &keeper{guard: w.enclosingNode(above), fill: -1}
	holder := above[len(above)-1]
	if _, addressed := holder.(*ast.UnaryExpr); addressed {
		holder = above[len(above)-2]
	}
	switch holder := holder.(type) {
	case *ast.KeyValueExpr:
		if id, ok := holder.Key.(*ast.Ident); ok {
			k.names = []string{member(id.Name)}
		}
	case *ast.AssignStmt:
		k.names = w.namesOf(holder.Lhs[0])
	}
	if w.node(k.guard).Parent < 0 {
		k.names = append(k.names, w.node(k.guard).Defines...)
	}
	k.unheld = k.names == nil
	if !k.unheld {
		k.guard = -1
	}
	return k
}

// namesOf returns those by which a package variable or a field is used.
func (w *walker) namesOf(holder ast.Expr) []string {
	names := w.globalNames(holder)
	if field, isField := unindexed(holder).(*ast.SelectorExpr); isField && names == nil {
		return []string{member(field.Sel.Name)}
	}
	return names
}
