package golang

import (
	"go/ast"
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
	// span is the index of the keeper that its span is named for: its own, unless several span one function.
	span int
	// unheld marks a sync.OnceValue whose holder is unknown. Its guard is the statement that makes it.
	unheld bool
}

func (w *walker) findKeepers() {
	w.storedLiterals = w.findStoredLiterals()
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

// mostQuestions bounds those about one place that are told apart. Past it, as in a generated parser, all callers lean on each other.
const mostQuestions = 100

// keep spans the code that leads to a store, if that is to a package variable, or if the function looks there first.
func (g *guards) keep(s store, above []ast.Node) {
	if g.isOwn(s) || g.restores(s.target) {
		return
	}
	var names []string
	if !s.unseen {
		names = g.globalNames(s.target)
	}
	questions := g.askedOf(s)
	if len(questions) > mostQuestions {
		g.spanFunction(&keeper{names: names, guard: g.nodeOf[g.function], fill: -1})
		return
	}
	spanned := false
	for _, asked := range questions {
		k := g.keeperFor(asked, s)
		if k == nil {
			continue
		}
		// Computing one key says nothing of the others.
		if s.keyed {
			k.fill = -1
		}
		if names != nil && (k == asked.inFunction || g.isComputedIn(asked.body, s)) {
			k.holdIn(names)
			spanned = true
		}
	}
	// A test that sets a global is arranging its own run.
	decl, _ := above[1].(*ast.FuncDecl)
	arranges := decl != nil && (isTest(decl) || decl == g.function && decl.Name.Name == "init")
	if !spanned && names != nil && !arranges {
		g.spanFunction(&keeper{names: names, guard: -1, fill: -1})
	}
}

func (k *keeper) holdIn(names []string) {
	if !slices.Contains(k.names, names[0]) {
		k.names = append(k.names, names...)
	}
}

// isComputedIn reports whether a store is in a block, and takes no local from outside that.
func (w *walker) isComputedIn(block *ast.BlockStmt, s store) bool {
	if !holds(block, s.at) {
		return false
	}
	for n := range ast.Preorder(s.at) {
		if id, ok := n.(*ast.Ident); ok {
			if declared, local := w.declaration(id); local && declared < block.Pos() {
				return false
			}
		}
	}
	return true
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

// askedOf returns the questions whose answer a store may change.
func (g *guards) askedOf(s store) []guardsQuestion {
	if !s.unseen {
		return g.bySlot[g.slot(s.target)]
	}
	// Storing one field does not change another, but it may change what a method says.
	if _, assigns := s.at.(*ast.AssignStmt); assigns {
		return g.byCalled[s.owner]
	}
	return g.byOwner[s.owner]
}

// keeperFor returns nil unless the answer decides whether the stored value is computed.
func (g *guards) keeperFor(asked guardsQuestion, s store) *keeper {
	inBody, follows := holds(asked.body, s.at), s.at.Pos() >= asked.statement.End()
	inOtherArm := !inBody && holds(asked.statement, s.at)
	// Where we do not see the store, only the arm that has found nothing is taken to make one.
	switch {
	case inBody && (!s.unseen || asked.empty), follows && !asked.returnsEarly && !s.unseen && asked.empty:
		g.noteDoubt(asked, s)
		return g.keeperOfBody(asked.guard)
	case (inOtherArm || follows && asked.returnsEarly) && (!s.unseen || !asked.empty):
		g.noteDoubt(asked, s)
		return g.keeperOfRest(asked.guard, s)
	}
	return nil
}

func (g *guards) noteDoubt(asked guardsQuestion, s store) {
	if field, isField := unindexed(s.target).(*ast.SelectorExpr); isField && !s.unseen && !g.ambiguous {
		g.ambiguous = !strings.Contains(types.ExprString(asked.asked), types.ExprString(field))
	}
}

// keeperOfBody is for a guard whose body computes the value.
func (g *guards) keeperOfBody(asking *guard) *keeper {
	if asking.inBody == nil {
		asking.inBody = &keeper{guard: g.nodeOf[asking.statement], fill: g.firstIn(asking)}
		g.spanBody(asking.inBody, asking)
	}
	return asking.inBody
}

// keeperOfRest is for a guard whose body is run by those who find the value.
func (g *guards) keeperOfRest(asking *guard, s store) *keeper {
	if asking.inFunction != nil {
		return asking.inFunction
	}
	asking.inFunction = &keeper{guard: g.firstIn(asking), fill: s.node}
	if asking.opens(g.block) {
		// Finding the value is the hot path, and needs no span.
		g.spanRest(asking.inFunction, asking.statement.End())
	} else {
		g.spanFunction(asking.inFunction)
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
