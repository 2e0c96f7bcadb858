package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// keeper is code that computes a value and keeps it for later tests. What runs inside it is recorded as a span of its
// own, on which those later tests lean.
type keeper struct {
	// names are the variables or fields that hold the value. Whoever uses one leans on the span.
	names []string
	// guard is the statement that looks for the kept value, or -1. Whoever runs it leans on the span, unless they also
	// run fill (-1 if that proves nothing) and so computed the value for themselves.
	guard, fill int
	// unheld marks a sync.OnceValue whose holder is unknown. Its guard is the statement that makes it.
	unheld bool
}

// storing are the methods that put a value in a container, with the arguments that each takes at least.
var storing = map[string]int{"Store": 1, "Swap": 1, "LoadOrStore": 2, "CompareAndSwap": 2, "Put": 2, "Set": 2, "Add": 2}

func (w *walker) findKeepers() {
	guards, setters := map[ast.Node]*guards{}, w.setters()
	ast.PreorderStack(w.file, nil, func(n ast.Node, stack []ast.Node) bool {
		var targets []ast.Expr
		keyed := false
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok != token.DEFINE {
				targets = n.Lhs
			}
		case *ast.CallExpr:
			receiver, method, args := methodCall(n)
			_, alone := stack[len(stack)-1].(*ast.ExprStmt)
			switch name := w.qualified(n.Fun); {
			case strings.HasPrefix(name, "sync.Once") && len(n.Args) == 1:
				w.keepOnceFunc(n, name, stack)
			case name != "":
			case method == "Do" && len(args) == 1 && alone:
				w.keepOnce(receiver, args[0], stack)
			case storing[method] > 0 && len(args) >= storing[method]:
				targets, keyed = []ast.Expr{receiver}, len(args) > 1
			default:
				// As in "if !c.loaded { c.load() }".
				targets = setters[strings.TrimPrefix(w.slot(n.Fun), ".")]
			}
		}
		for _, target := range targets {
			function, block := enclosingFunction(stack)
			if function == nil {
				break
			}
			if guards[function] == nil {
				guards[function] = w.guardsIn(block)
			}
			_, indexed := target.(*ast.IndexExpr)
			fill := w.enclosingNode(append(stack, n))
			if keyed || indexed {
				// Computing one key says nothing of the others.
				fill = -1
			}
			w.keepStore(target, fill, guards[function], append(stack, n))
		}
		return true
	})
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

// keepStore handles a store to target, which is kept if it is global, or if the function looks there first.
func (w *walker) keepStore(target ast.Expr, fill int, all *guards, stack []ast.Node) {
	function, block := enclosingFunction(stack)
	k := keeper{names: w.globalNames(target), guard: -1, fill: fill}
	if id, ok := unindexed(target).(*ast.Ident); ok {
		// What a parameter points to may outlast the call, but the parameter itself does not.
		own := block.Pos()
		if _, assigned := stack[len(stack)-1].(*ast.AssignStmt); assigned && target == id {
			own = function.Pos()
		}
		if declared, local := w.declaration(id); local && declared >= own {
			return
		}
	}
	if id, whole := target.(*ast.Ident); whole && all.restored[id.Name] {
		return
	}
	guards := all.of(w.slot(target), stack)
	w.ambiguous = w.ambiguous || mayAskForAnother(guards, target)
	if len(guards) == 1 && slices.Contains(stack, ast.Node(guards[0].Body)) {
		k.guard = w.nodeOf[guards[0]]
		w.spanBody(k, guards[0])
		return
	}
	start := block.Lbrace + 1
	if at := slices.IndexFunc(guards, func(g *ast.IfStmt) bool { return returnsEarly(g) || slices.Contains(stack, ast.Node(g)) }); at >= 0 {
		k.guard = w.nodeOf[guards[at]]
		if body := guards[at].Body.List; len(guards) == 1 && returnsEarly(guards[at]) && stack[len(stack)-1].Pos() > guards[at].End() {
			// Whoever does not turn back there goes on to compute the value.
			k.guard = w.nodeOf[body[0]]
		}
		if stack[len(stack)-1].Pos() > guards[at].End() && opensWithLookup(block, guards[at]) {
			// Finding the value is the hot path, and needs no span.
			start = guards[at].End()
		}
	}
	// A test that sets a global is arranging its own run.
	decl, _ := stack[1].(*ast.FuncDecl)
	arranges := decl != nil && (isTest(decl) || decl == function && decl.Name.Name == "init")
	if k.guard >= 0 || k.names != nil && !arranges {
		w.openSpan(start, fmt.Sprintf(";$_span(%s, 1);defer $_span(%[1]s, -1);", w.span(k)))
	}
}

func mayAskForAnother(guards []*ast.IfStmt, target ast.Expr) bool {
	field, isField := unindexed(target).(*ast.SelectorExpr)
	return isField && slices.ContainsFunc(guards, func(guard *ast.IfStmt) bool {
		return !strings.Contains(types.ExprString(guard.Cond), types.ExprString(field))
	})
}

// spanBody spans all of a guard's body, since a value may be stored first and built afterwards. A span that is left
// open ends with the test.
func (w *walker) spanBody(k keeper, guard *ast.IfStmt) {
	span := w.span(k)
	closing := fmt.Sprintf("$_span(%s, -1);", span)
	w.openSpan(guard.Body.Lbrace+1, fmt.Sprintf("$_span(%s, 1);", span))
	ast.PreorderStack(guard.Body, nil, func(n ast.Node, stack []ast.Node) bool {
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
	// With an else, the compiler may need the body to end as it does.
	last := guard.Body.List[len(guard.Body.List)-1]
	if _, assigns := last.(*ast.AssignStmt); assigns || guard.Else == nil {
		w.insert(last.End(), ";"+closing)
	}
}

func isLoop(n ast.Node) bool {
	switch n.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// keepOnce handles "once.Do(f)".
func (w *walker) keepOnce(once, f ast.Expr, stack []ast.Node) {
	k := keeper{names: w.globalNames(once), guard: w.enclosingNode(stack), fill: -1}
	if literal, ok := f.(*ast.FuncLit); ok {
		k.fill = w.nodeOf[literal]
		w.openSpan(literal.Body.Lbrace+1, fmt.Sprintf("$_span(%s, 1);defer $_span(%[1]s, -1);", w.span(k)))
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

// keepOnceFunc handles sync.OnceFunc, OnceValue and OnceValues, whose result is held by whatever it is assigned to.
func (w *walker) keepOnceFunc(call *ast.CallExpr, name string, stack []ast.Node) {
	k := keeper{guard: w.enclosingNode(stack), fill: -1}
	switch holder := stack[len(stack)-1].(type) {
	case *ast.KeyValueExpr:
		if id, ok := holder.Key.(*ast.Ident); ok {
			k.names = []string{member(id.Name)}
		}
	case *ast.AssignStmt:
		k.names = w.globalNames(holder.Lhs[0])
		if field, isField := unindexed(holder.Lhs[0]).(*ast.SelectorExpr); isField && k.names == nil {
			k.names = []string{member(field.Sel.Name)}
		}
	}
	if w.node(k.guard).Parent < 0 {
		k.names = append(k.names, w.node(k.guard).Defines...)
	}
	if k.unheld = k.names == nil; !k.unheld {
		k.guard = -1
	}
	results := map[string]int{"sync.OnceFunc": 0, "sync.OnceValue": 1, "sync.OnceValues": 2}[name]
	w.insert(call.Lparen+1, fmt.Sprintf("$_keep%d(%s, ", results, w.span(k)))
	w.insert(call.Rparen, ")")
}

// span adds a keeper, and returns the arguments that name it to the recorder.
func (w *walker) span(k keeper) string {
	w.keepers = append(w.keepers, k)
	return fmt.Sprintf(`&_lhk_@[%d], "span @ %[1]d"`, len(w.keepers)-1)
}

// globalNames returns the names of the package-level variable that e is, or is part of.
func (w *walker) globalNames(e ast.Expr) []string {
	switch e := unindexed(e).(type) {
	case *ast.Ident:
		if !w.isLocal(e) {
			return w.definedAs(e.Name)
		}
	case *ast.SelectorExpr:
		if qualified := w.qualified(e); qualified != "" {
			imported := strings.TrimSuffix(qualified, "."+e.Sel.Name)
			return []string{exportPrefix + e.Sel.Name, exportPrefix + importName(&ast.ImportSpec{}, imported) + "." + e.Sel.Name}
		}
		return w.globalNames(e.X)
	}
	return nil
}

func (w *walker) enclosingNode(stack []ast.Node) int {
	for _, syntax := range slices.Backward(stack) {
		if node, ok := w.nodeOf[syntax]; ok {
			return node
		}
	}
	return 0
}

func enclosingFunction(stack []ast.Node) (ast.Node, *ast.BlockStmt) {
	for _, syntax := range slices.Backward(stack) {
		switch function := syntax.(type) {
		case *ast.FuncDecl:
			return function, function.Body
		case *ast.FuncLit:
			return function, function.Body
		}
	}
	return nil, nil
}
