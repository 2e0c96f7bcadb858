package golang

import (
	"go/ast"
	"go/token"

	"lanehand/coverage"
)

// body outlines one function's statements, and gives each basic block a flag.
type body struct {
	*walker
	// entry is the flag that is set on entering the function.
	entry int
	// jumpedTo has the labels that a goto names.
	jumpedTo map[string]bool
}

// noFlag stands where a statement begins a new block.
const noFlag = -1

func (w *walker) function(node int, block *ast.BlockStmt) {
	b := &body{walker: w, entry: w.flag(block.Lbrace + 1), jumpedTo: map[string]bool{}}
	w.blocks[b.entry] = []int{node}
	for n := range ast.Preorder(block) {
		if jump, ok := n.(*ast.BranchStmt); ok && jump.Tok == token.GOTO {
			b.jumpedTo[jump.Label.Name] = true
		}
	}
	b.statements(node, block.List, b.entry)
}

// literals outlines the function literals directly in some pieces of syntax, which may be nil.
func (w *walker) literals(parent int, pieces ...ast.Node) {
	for _, piece := range pieces {
		if piece == nil {
			continue
		}
		ast.Inspect(piece, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncLit:
				w.function(w.add(coverage.Function, parent, n), n.Body)
				return false
			case *ast.CallExpr:
				// The recorder must write what it has before the process ends.
				if w.qualified(n.Fun) == "os.Exit" && len(n.Args) == 1 {
					w.insert(n.Lparen+1, "$_exit(")
					w.insert(n.Rparen, ")")
				}
			}
			return true
		})
	}
}

func (b *body) statements(parent int, list []ast.Stmt, flag int) {
	for _, s := range list {
		if _, empty := s.(*ast.EmptyStmt); empty {
			continue
		}
		if flag == noFlag {
			flag = b.flag(s.Pos())
		}
		node := b.add(coverage.Statement, parent, s)
		b.blocks[flag] = append(b.blocks[flag], node)
		if !b.statement(node, s) {
			flag = noFlag
		}
	}
}

// statement outlines what is inside s, and reports whether the next statement is in the same basic block.
func (b *body) statement(node int, s ast.Stmt) (continues bool) {
	switch s := s.(type) {
	case *ast.LabeledStmt:
		// A jump passes the flag before the label, and a label must stay next to its loop.
		if b.jumpedTo[s.Label.Name] {
			b.blocks[b.entry] = append(b.blocks[b.entry], node)
		}
		b.statement(node, s.Stmt)
	case *ast.BlockStmt:
		b.branch(node, s, s.List)
	case *ast.IfStmt:
		b.literals(node, s.Init, s.Cond)
		b.branch(node, s.Body, s.Body.List)
		b.otherwise(node, s.Else)
	case *ast.ForStmt:
		b.literals(node, s.Init, s.Cond, s.Post)
		b.branch(node, s.Body, s.Body.List)
	case *ast.RangeStmt:
		b.literals(node, s.Key, s.Value, s.X)
		b.branch(node, s.Body, s.Body.List)
	case *ast.SwitchStmt:
		b.literals(node, s.Init, s.Tag)
		b.clauses(node, s.Body)
	case *ast.TypeSwitchStmt:
		b.literals(node, s.Init, s.Assign)
		b.clauses(node, s.Body)
	case *ast.SelectStmt:
		b.clauses(node, s.Body)
	default:
		b.literals(node, s)
		t := parallelReceiver(s)
		if t != "" {
			b.insert(s.Pos(), "$_parallel("+t+", -1);")
			b.insert(s.End(), ";$_parallel("+t+", 1)")
		}
		return t == ""
	}
	return false
}

func (b *body) branch(parent int, syntax ast.Node, list []ast.Stmt) {
	b.statements(b.add(coverage.Branch, parent, syntax), list, noFlag)
}

func (b *body) otherwise(parent int, s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		b.branch(parent, s, s.List)
	case *ast.IfStmt:
		b.insert(s.Pos(), "{")
		b.branch(parent, s, []ast.Stmt{s})
		b.insert(s.End(), "}")
	}
}

func (b *body) clauses(parent int, block *ast.BlockStmt) {
	for _, clause := range block.List {
		node := b.add(coverage.Branch, parent, clause)
		switch clause := clause.(type) {
		case *ast.CaseClause:
			for _, condition := range clause.List {
				b.literals(node, condition)
			}
			b.statements(node, clause.Body, noFlag)
		case *ast.CommClause:
			b.literals(node, clause.Comm)
			b.statements(node, clause.Body, noFlag)
		}
	}
}

// parallelReceiver returns t if s is "t.Parallel()".
func parallelReceiver(s ast.Stmt) string {
	if statement, ok := s.(*ast.ExprStmt); ok {
		if receiver, method, args := methodCall(statement.X); method == "Parallel" && len(args) == 0 {
			if id, ok := receiver.(*ast.Ident); ok && id.Obj != nil { //nolint:staticcheck // It tells a variable from a package.
				return id.Name
			}
		}
	}
	return ""
}

// methodCall takes "receiver.method(args)" apart. The method is "" for any other expression.
func methodCall(e ast.Node) (receiver ast.Expr, method string, args []ast.Expr) {
	if call, ok := e.(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			return selector.X, selector.Sel.Name, call.Args
		}
	}
	return nil, "", nil
}
