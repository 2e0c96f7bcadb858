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

func (w *walker) findKeepers() {
	guards, setters := map[ast.Node]*guards{}, w.setters()
	ast.PreorderStack(w.file, nil, func(n ast.Node, above []ast.Node) bool {
		if w.keepLazy(n, above) {
			return true
		}
		function, block := enclosingFunction(above)
		if function == nil {
			return true
		}
		for _, s := range w.storesOf(n, above, setters) {
			if guards[function] == nil {
				guards[function] = w.guardsIn(function, block)
			}
			guards[function].keep(s, above)
		}
		return true
	})
}

// keep spans the code that leads to a store, if that is to a package variable, or if the function looks there first.
func (g *guards) keep(s store, above []ast.Node) {
	if g.isOwn(s) || g.restores(s.target) {
		return
	}
	var names []string
	if !s.unseen {
		names = g.globalNames(s.target)
	}
	guarded := false
	for _, asking := range g.all {
		if k := g.keeperFor(asking, s); k != nil {
			guarded = true
			k.names = append(k.names, names...)
			// Computing one key says nothing of the others.
			if s.keyed {
				k.fill = -1
			}
		}
	}
	// A test that sets a global is arranging its own run.
	decl, _ := above[1].(*ast.FuncDecl)
	arranges := decl != nil && (isTest(decl) || decl == g.function && decl.Name.Name == "init")
	if !guarded && names != nil && !arranges {
		g.spanRest(&keeper{names: names, guard: -1, fill: -1}, g.block.Lbrace+1)
	}
}

// isOwn reports whether a store is to what does not outlast the call. What a parameter points to may.
func (g *guards) isOwn(s store) bool {
	id, ok := unindexed(s.target).(*ast.Ident)
	if !ok {
		return false
	}
	own := g.block.Pos()
	if _, assigned := s.at.(*ast.AssignStmt); assigned && s.target == id && !s.unseen {
		own = g.function.Pos()
	}
	declared, local := g.declaration(id)
	return local && declared >= own
}

// keeperFor returns nil unless the guard decides whether the stored value is computed.
func (g *guards) keeperFor(asking *guard, s store) *keeper {
	inBody, follows := holds(asking.body, s.at), s.at.Pos() >= asking.statement.End()
	skips := follows && g.returnsEarly(asking) || !inBody && holds(asking.statement, s.at)
	if !inBody && !skips && (!follows || s.unseen) {
		return nil
	}
	// What the body computes may also be stored after it.
	isAnswer := func(q question) bool {
		return g.answers(s, q) && (q.empty == !skips || !s.unseen && (inBody || skips))
	}
	if !slices.ContainsFunc(asking.questions, isAnswer) {
		return nil
	}
	if !skips {
		if asking.inBody == nil {
			asking.inBody = &keeper{guard: g.nodeOf[asking.statement], fill: g.firstIn(asking)}
			g.spanBody(asking.inBody, asking)
		}
		return asking.inBody
	}
	if asking.inFunction == nil {
		asking.inFunction = &keeper{guard: g.firstIn(asking), fill: s.node}
		start := g.block.Lbrace + 1
		// Finding the value is the hot path, and needs no span.
		if asking.opens(g.block) {
			start = asking.statement.End()
		}
		g.spanRest(asking.inFunction, start)
	}
	return asking.inFunction
}

// firstIn returns a node that all run who enter a guard's body.
func (g *guards) firstIn(asking *guard) int {
	if node, listed := g.nodeOf[asking.body.List[0]]; listed {
		return node
	}
	return g.nodeOf[asking.statement]
}

// answers reports whether a store may change the answer to a question.
func (g *guards) answers(s store, q question) bool {
	if s.unseen {
		_, callsMethod := unindexed(q.asked).(*ast.CallExpr)
		_, assigns := s.at.(*ast.AssignStmt)
		return g.ownerOf(q.asked) == s.owner && (callsMethod || !assigns)
	}
	if slot := g.slot(s.target); slot == "" || slot != g.slot(q.asked) {
		return false
	}
	field, isField := unindexed(s.target).(*ast.SelectorExpr)
	g.ambiguous = g.ambiguous || isField && !strings.Contains(types.ExprString(q.asked), types.ExprString(field))
	return true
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
