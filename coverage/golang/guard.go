package golang

import (
	"go/ast"
	"slices"
)

// guard is an if statement, or a case of a switch, that may ask whether a value has been kept.
type guard struct {
	statement ast.Stmt
	body      *ast.BlockStmt
	// hasOthers is set if the statement has further arms.
	hasOthers bool
	// returnsEarly is set if its body ends the function, other than with a new error.
	returnsEarly bool
	// inBody and inFunction are the keepers that span those for it, once there are any.
	inBody, inFunction *keeper
}

type guardsQuestion struct {
	*guard
	question
}

// guards are those of one function.
type guards struct {
	*walker
	function ast.Node
	block    *ast.BlockStmt
	// Questions are found by what they read, by whose that is, and by whose method or function they call.
	bySlot, byOwner, byCalled map[string][]guardsQuestion
	// whole is the first keeper that spans all of the function.
	whole *keeper
	// copies gives what each local was last assigned from, as in "value, ok := cache[key]".
	copies   map[string]ast.Expr
	restored []string
}

func (w *walker) guardsIn(function ast.Node, block *ast.BlockStmt) *guards {
	g := &guards{
		walker: w, function: function, block: block, copies: map[string]ast.Expr{},
		bySlot: map[string][]guardsQuestion{}, byOwner: map[string][]guardsQuestion{}, byCalled: map[string][]guardsQuestion{},
	}
	ast.Inspect(block, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.AssignStmt:
			g.noteCopies(n)
		case *ast.IfStmt:
			g.noteCopies(n.Init)
			g.add(&guard{statement: n, body: n.Body, hasOthers: n.Else != nil}, g.questionsIn(n.Cond, false))
		case *ast.SwitchStmt:
			g.noteCopies(n.Init)
			g.addCases(n)
		}
		return true
	})
	for _, statement := range block.List {
		if deferred, ok := statement.(*ast.DeferStmt); ok {
			g.noteRestores(deferred)
		}
	}
	return g
}

func (g *guards) add(found *guard, questions []question) {
	// A labelled statement is not a node of its own.
	if _, listed := g.nodeOf[found.statement]; !listed || len(found.body.List) == 0 {
		return
	}
	found.returnsEarly = g.returnsFound(found.body)
	for _, q := range questions {
		asked := guardsQuestion{found, q}
		if slot := g.slot(q.asked); slot != "" {
			g.bySlot[slot] = append(g.bySlot[slot], asked)
		}
		owner := g.ownerOf(q.asked)
		g.byOwner[owner] = append(g.byOwner[owner], asked)
		if _, calls := unindexed(q.asked).(*ast.CallExpr); calls {
			g.byCalled[owner] = append(g.byCalled[owner], asked)
		}
	}
}

func (g *guards) addCases(statement *ast.SwitchStmt) {
	for _, clause := range statement.Body.List {
		clause := clause.(*ast.CaseClause)
		body := &ast.BlockStmt{Lbrace: clause.Colon, List: clause.Body, Rbrace: clause.End() - 1}
		var questions []question
		for _, condition := range clause.List {
			if statement.Tag != nil {
				condition = equality(statement.Tag, condition)
			}
			questions = append(questions, g.questionsIn(condition, false)...)
		}
		g.add(&guard{statement: statement, body: body, hasOthers: true}, questions)
	}
}

func (g *guards) noteCopies(statement ast.Stmt) {
	assignment, assigns := statement.(*ast.AssignStmt)
	if !assigns || len(assignment.Rhs) != 1 {
		return
	}
	for _, target := range assignment.Lhs {
		if id, ok := target.(*ast.Ident); ok {
			g.copies[id.Name] = assignment.Rhs[0]
		}
	}
}

// noteRestores finds the variables to which a deferred function gives back the value that they had.
func (g *guards) noteRestores(deferred *ast.DeferStmt) {
	literal, ok := deferred.Call.Fun.(*ast.FuncLit)
	if !ok {
		return
	}
	for _, statement := range literal.Body.List {
		assignment, assigns := statement.(*ast.AssignStmt)
		if !assigns {
			continue
		}
		variable, isVariable := assignment.Lhs[0].(*ast.Ident)
		saved, isCopy := assignment.Rhs[0].(*ast.Ident)
		if isVariable && isCopy && g.isLocal(saved) && isName(g.copies[saved.Name], variable.Name) {
			g.restored = append(g.restored, variable.Name)
		}
	}
}

func (g *guards) restores(target ast.Expr) bool {
	return slices.ContainsFunc(g.restored, func(name string) bool { return isName(target, name) })
}

func isName(e ast.Expr, name string) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == name
}

func holds(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.Pos() < outer.End()
}

func (w *walker) returnsFound(body *ast.BlockStmt) bool {
	last, returns := body.List[len(body.List)-1].(*ast.ReturnStmt)
	return returns && !slices.ContainsFunc(last.Results, func(result ast.Expr) bool {
		call, isCall := result.(*ast.CallExpr)
		return isCall && slices.Contains([]string{"errors.New", "fmt.Errorf"}, w.qualified(call.Fun))
	})
}

// opens reports whether all who call a function run the same code up to the end of the guard's condition.
func (g *guard) opens(function *ast.BlockStmt) bool {
	if !slices.Contains(function.List, g.statement) || g.hasOthers {
		return false
	}
	for n := range ast.Preorder(function) {
		if n.Pos() >= g.body.Pos() || n == function || n == g.statement {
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
