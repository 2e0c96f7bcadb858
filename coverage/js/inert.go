package js

import (
	"slices"

	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/token"
)

// inert reports whether evaluating a part of the top level can neither fail nor have an effect, given what it
// demands of its names.
func (o *outliner) inert(node ast.Node) bool {
	switch n := node.(type) {
	case nil, *ast.NumberLiteral, *ast.StringLiteral, *ast.BooleanLiteral, *ast.NullLiteral, *ast.RegExpLiteral,
		*ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	case *ast.Identifier:
		o.demandValue(n)
		b, declared := o.top[n.Name.String()]
		return b.ready || !declared && slices.Contains(builtIns, n.Name.String())
	case *ast.VariableStatement:
		return allInert(o, n.List...)
	case *ast.LexicalDeclaration:
		return allInert(o, n.List...)
	case *ast.Binding:
		_, plain := n.Target.(*ast.Identifier)
		return plain && o.inert(n.Initializer)
	case *ast.ExpressionStatement:
		return o.inert(n.Expression)
	case *ast.ClassDeclaration:
		return o.inert(n.Class)
	case *ast.ClassLiteral:
		return o.inertBase(n.SuperClass) && allInert(o, n.Body...)
	case *ast.MethodDefinition:
		return !n.Computed || o.inert(n.Key)
	case *ast.FieldDefinition:
		return (!n.Computed || o.inert(n.Key)) && (!n.Static || o.inert(n.Initializer))
	case *ast.ArrayLiteral:
		return allInert(o, n.Value...)
	case *ast.ObjectLiteral:
		return allInert(o, n.Value...)
	case *ast.PropertyShort:
		return o.inert(&n.Name)
	case *ast.PropertyKeyed:
		return (!n.Computed || o.inert(n.Key)) && o.inert(n.Value)
	case *ast.TemplateLiteral:
		return n.Tag == nil && allInert(o, n.Expressions...)
	case *ast.UnaryExpression:
		return !slices.Contains([]token.Token{token.DELETE, token.INCREMENT, token.DECREMENT}, n.Operator) && o.inert(n.Operand)
	case *ast.BinaryExpression:
		return n.Operator != token.IN && n.Operator != token.INSTANCEOF && allInert(o, n.Left, n.Right)
	case *ast.ConditionalExpression:
		return allInert(o, n.Test, n.Consequent, n.Alternate)
	case *ast.DotExpression:
		return o.builtIn(n.Left) != ""
	case *ast.NewExpression:
		collection := o.builtIn(n.Callee)
		return slices.Contains([]string{"Map", "Set", "WeakMap", "WeakSet"}, collection) && len(n.ArgumentList) == 0 ||
			collection == "Set" && isList(n.ArgumentList[0]) && allInert(o, n.ArgumentList...)
	case *ast.CallExpression:
		return o.harmless(n.Callee) && allInert(o, n.ArgumentList...)
	}
	return false
}

func (o *outliner) inertBase(base ast.Expression) bool {
	name, ok := base.(*ast.Identifier)
	if !ok {
		return base == nil
	}
	if builtIn := o.builtIn(name); builtIn != "" {
		return !slices.Contains([]string{"NaN", "Infinity", "Math"}, builtIn)
	}
	o.demandBase(name)
	return name.Name != "undefined" && o.inert(name)
}

var builtIns = []string{
	"undefined", "NaN", "Infinity", "Error", "TypeError", "RangeError", "Object", "Array", "Number", "Math", "Symbol",
	"Map", "Set", "WeakMap", "WeakSet",
}

func allInert[N ast.Node](o *outliner, nodes ...N) bool {
	return !slices.ContainsFunc(nodes, func(node N) bool { return !o.inert(node) })
}

// builtIn returns the name of the built-in object that an expression is, or "".
func (o *outliner) builtIn(e ast.Expression) string {
	if name, ok := e.(*ast.Identifier); ok && name.Name != "undefined" && !o.top[name.Name.String()].ready && o.inert(name) {
		return name.Name.String()
	}
	return ""
}

func (o *outliner) harmless(callee ast.Expression) bool {
	if method, ok := callee.(*ast.DotExpression); ok {
		name := o.builtIn(method.Left) + "." + method.Identifier.Name.String()
		return name == "Object.freeze" || name == "Symbol.for"
	}
	return o.builtIn(callee) == "Symbol"
}

func isList(e ast.Expression) bool {
	_, ok := e.(*ast.ArrayLiteral)
	return ok
}
