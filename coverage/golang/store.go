package golang

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// store is an assignment or a call that may leave a value behind.
type store struct {
	// at is the assignment or call, and node the statement that holds it.
	at   ast.Node
	node int
	// target is the variable or field that gets the value. If that is unseen, it is the object that may, whose text is owner.
	target ast.Expr
	unseen bool
	owner  string
	// keyed is set if it is one of many values there.
	keyed bool
}

// storing are the methods that put a value in a container, with the arguments that each takes at least.
var storing = map[string]int{"Store": 1, "Swap": 1, "LoadOrStore": 2, "CompareAndSwap": 2, "Put": 2, "Set": 2, "Add": 2}

func (w *walker) storesOf(n ast.Node, above []ast.Node, setters map[string][]ast.Expr) (stores []store) {
	add := func(s store) {
		_, indexed := s.target.(*ast.IndexExpr)
		s.at, s.node = n, w.enclosingNode(append(above, n))
		s.keyed = s.keyed || indexed
		stores = append(stores, s)
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			if n.Tok != token.DEFINE {
				add(store{target: target})
			}
			if field, isField := unindexed(target).(*ast.SelectorExpr); isField && w.qualified(field) == "" {
				add(store{target: field.X, unseen: true, owner: w.ownerOf(field), keyed: field != target})
			}
		}
	case *ast.CallExpr:
		if w.qualified(n.Fun) != "" {
			return nil
		}
		receiver, method, args := methodCall(n)
		if storing[method] > 0 && len(args) >= storing[method] {
			add(store{target: receiver, keyed: len(args) > 1})
		}
		// As in "if !c.loaded { c.load() }".
		for _, field := range setters[strings.TrimPrefix(w.slot(n.Fun), ".")] {
			add(store{target: field})
		}
		if owner := w.ownerOf(n); owner != "" && isForItsEffect(above[len(above)-1]) {
			add(store{target: receiver, unseen: true, owner: owner, keyed: len(n.Args) > 1})
		}
	}
	return stores
}

// isForItsEffect reports whether the statement round a call takes no value from it, but for an error.
func isForItsEffect(around ast.Node) bool {
	switch around := around.(type) {
	case *ast.ExprStmt:
		return true
	case *ast.AssignStmt:
		return len(around.Lhs) == 1 && isName(around.Lhs[0], "err")
	}
	return false
}

// setters gives the fields that each function or method of the file assigns, by its name.
func (w *walker) setters() map[string][]ast.Expr {
	fields := map[string][]ast.Expr{}
	ast.PreorderStack(w.file, nil, func(n ast.Node, stack []ast.Node) bool {
		assignment, assigns := n.(*ast.AssignStmt)
		if !assigns {
			return true
		}
		for _, target := range assignment.Lhs {
			decl, inFunction := stack[1].(*ast.FuncDecl)
			if slot := w.slot(target); inFunction && strings.HasPrefix(slot, ".") && w.globalNames(target) == nil &&
				!slices.ContainsFunc(fields[decl.Name.Name], func(other ast.Expr) bool { return w.slot(other) == slot }) {
				fields[decl.Name.Name] = append(fields[decl.Name.Name], target)
			}
		}
		return true
	})
	return fields
}
