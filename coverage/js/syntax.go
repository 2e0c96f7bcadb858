package js

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/file"

	"lanehand/coverage"
)

// statements adds a body's statements as children. Braces alone make no difference.
func (d *draft) statements(body ...ast.Statement) {
	if len(body) == 1 {
		if block, ok := body[0].(*ast.BlockStatement); ok {
			d.read(block.LeftBrace, block.RightBrace)
			body = block.List
		}
	}
	for _, statement := range body {
		switch s := statement.(type) {
		case *ast.EmptyStatement:
		case *ast.FunctionDeclaration:
			d.add(d, coverage.Node{Kind: coverage.Function, Name: s.Function.Name.Name.String()}, func(f *draft) { f.function(s.Function) })
		default:
			d.add(d, coverage.Node{Kind: coverage.Statement}, func(child *draft) { child.statement(s) })
		}
	}
}

// statement reads one statement, and makes branches of its arms.
func (d *draft) statement(statement ast.Statement) {
	d.write(reflect.TypeOf(statement).String())
	switch s := statement.(type) {
	case *ast.IfStatement:
		d.read(s.If, s.Test)
		d.branch("then", nil, s.Consequent)
		if s.Alternate != nil {
			d.branch("else", nil, s.Alternate)
		}
	case *ast.SwitchStatement:
		d.read(s.Switch, s.Discriminant, s.RightBrace)
		for _, arm := range s.Body {
			d.branch("case", []any{arm.Case, arm.Test}, arm.Consequent...)
		}
	case *ast.TryStatement:
		d.read(s.Try)
		d.branch("try", nil, s.Body)
		if s.Catch != nil {
			d.branch("catch", []any{s.Catch.Parameter}, s.Catch.Body)
		}
		if s.Finally != nil {
			d.branch("finally", nil, s.Finally)
		}
	case *ast.ForStatement:
		d.loop(s.Body, s.For, s.Initializer, s.Test, s.Update)
	case *ast.ForInStatement:
		d.loop(s.Body, s.For, s.Into, s.Source)
	case *ast.ForOfStatement:
		d.loop(s.Body, s.For, s.Await, s.Into, s.Source)
	case *ast.WhileStatement:
		d.loop(s.Body, s.While, s.Test)
	case *ast.DoWhileStatement:
		d.loop(s.Body, s.Do, s.Test)
	case *ast.LabelledStatement:
		d.read(s.Label)
		d.statement(s.Statement)
	case *ast.BlockStatement:
		d.branch("block", nil, s)
	default:
		d.read(s)
	}
}

func (d *draft) loop(body ast.Statement, head ...any) {
	d.read(head...)
	d.branch("loop", nil, body)
}

func (d *draft) branch(arm string, condition []any, body ...ast.Statement) {
	d.add(d, coverage.Node{Kind: coverage.Branch}, func(b *draft) {
		b.write(arm)
		b.read(condition...)
		b.statements(body...)
	})
}

func (d *draft) function(f *ast.FunctionLiteral) {
	d.read(f.Function, f.Async, f.Generator, f.Name, f.ParameterList)
	d.body(f.Body, f.DeclarationList)
}

func (d *draft) arrow(f *ast.ArrowFunctionLiteral) {
	d.write("=>")
	d.read(f.Start, f.Async, f.ParameterList)
	if block, ok := f.Body.(*ast.BlockStatement); ok {
		d.body(block, f.DeclarationList)
		return
	}
	d.statements(&ast.ReturnStatement{Argument: f.Body.(*ast.ExpressionBody).Expression})
}

func (d *draft) body(block *ast.BlockStatement, hoisted []*ast.VariableDeclaration) {
	for _, declaration := range hoisted {
		for _, name := range boundNames(declaration.List) {
			d.write(name)
		}
	}
	d.statements(block)
}

// read takes syntax into the node's hash, span and uses. Each function in it becomes a child.
func (d *draft) read(parts ...any) {
	for _, part := range parts {
		switch p := part.(type) {
		case file.Idx:
			d.cover(d.line(p))
		case *ast.FunctionLiteral:
			d.nested(func(f *draft) { f.function(p) })
		case *ast.ArrowFunctionLiteral:
			d.nested(func(f *draft) { f.arrow(p) })
		case *ast.Identifier:
			if p != nil {
				d.reference(p, nil)
			}
		case *ast.RegExpLiteral:
			d.read(p.Idx, "/", p.Pattern, p.Flags)
		case *ast.PropertyShort:
			d.write("shorthand")
			d.read(&p.Name, p.Initializer)
		case *ast.DotExpression:
			d.member(p)
		case *ast.CallExpression:
			d.call(p)
		default:
			d.fields(reflect.ValueOf(part))
		}
	}
}

// nested adds a function that is part of an expression or class. What a declaration holds is reached through its names.
func (d *draft) nested(fill func(*draft)) {
	d.write("function")
	node := coverage.Node{Kind: coverage.Function}
	if d.Kind == coverage.Declaration {
		node.Name, node.Defines = d.Name, d.Defines
	}
	d.add(d, node, fill)
}

// fields reads any other part of the tree, which has no visitor of its own.
func (d *draft) fields(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		d.fields(v.Elem())
	case reflect.Slice:
		d.write(strconv.Itoa(v.Len()))
		for i := range v.Len() {
			d.read(v.Index(i).Interface())
		}
	case reflect.Struct:
		d.write(v.Type().Name())
		for field, value := range v.Fields() {
			// These repeat, with layout, what other fields hold.
			if field.IsExported() && field.Name != "Source" && field.Name != "DeclarationList" {
				d.read(value.Interface())
			}
		}
	case reflect.String:
		d.write(v.String())
	case reflect.Invalid:
		d.write("")
	default:
		d.write(fmt.Sprint(v))
	}
}
