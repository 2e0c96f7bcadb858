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
	questions []question
	// inBody and inFunction are the keepers that span those for it, once there are any.
	inBody, inFunction *keeper
}

// guards are those of one function.
type guards struct {
	*walker
	function ast.Node
	block    *ast.BlockStmt
	all      []*guard
	// copies gives what each local was last assigned from, as in "value, ok := cache[key]".
	copies map[string]ast.Expr
}

func (w *walker) guardsIn(function ast.Node, block *ast.BlockStmt) *guards {
	g := &guards{walker: w, function: function, block: block, copies: map[string]ast.Expr{}}
	ast.Inspect(block, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.AssignStmt:
			g.noteCopies(n)
		case *ast.IfStmt:
			g.noteCopies(n.Init)
			g.add(&guard{statement: n, body: n.Body, hasOthers: n.Else != nil, questions: g.questionsIn(n.Cond, false)})
		case *ast.SwitchStmt:
			g.noteCopies(n.Init)
			g.addCases(n)
		}
		return true
	})
	return g
}

func (g *guards) add(found *guard) {
	// A labelled statement is not a node of its own.
	if _, listed := g.nodeOf[found.statement]; listed && len(found.body.List) > 0 {
		g.all = append(g.all, found)
	}
}

func (g *guards) addCases(statement *ast.SwitchStmt) {
	for _, clause := range statement.Body.List {
		clause := clause.(*ast.CaseClause)
		body := &ast.BlockStmt{Lbrace: clause.Colon, List: clause.Body, Rbrace: clause.End() - 1}
		found := &guard{statement: statement, body: body, hasOthers: true}
		for _, condition := range clause.List {
			if statement.Tag != nil {
				condition = equality(statement.Tag, condition)
			}
			found.questions = append(found.questions, g.questionsIn(condition, false)...)
		}
		g.add(found)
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

// restores reports whether the function defers giving a variable back the value that it had.
func (g *guards) restores(variable ast.Expr) bool {
	id, isVariable := variable.(*ast.Ident)
	givesBack := func(statement ast.Stmt) bool {
		assignment, assigns := statement.(*ast.AssignStmt)
		if !assigns || !isName(assignment.Lhs[0], id.Name) {
			return false
		}
		saved, ok := assignment.Rhs[0].(*ast.Ident)
		return ok && g.isLocal(saved) && isName(g.copies[saved.Name], id.Name)
	}
	return isVariable && slices.ContainsFunc(g.block.List, func(statement ast.Stmt) bool {
		deferred, defers := statement.(*ast.DeferStmt)
		if !defers {
			return false
		}
		literal, ok := deferred.Call.Fun.(*ast.FuncLit)
		return ok && slices.ContainsFunc(literal.Body.List, givesBack)
	})
}

func isName(e ast.Expr, name string) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == name
}

func holds(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.Pos() < outer.End()
}

// returnsEarly reports whether a guard's body ends its function, other than with a new error.
func (w *walker) returnsEarly(g *guard) bool {
	last, returns := g.body.List[len(g.body.List)-1].(*ast.ReturnStmt)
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
