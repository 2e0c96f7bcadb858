package main

import (
	"fmt"
	"reflect"
	"strings"
)

func (a *api) typeScript() string {
	var out strings.Builder
	comment := func(indent, text string) {
		if text != "" {
			fmt.Fprintf(&out, "%s/** %s */\n", indent, strings.ReplaceAll(text, "*/", `*\/`))
		}
	}
	out.WriteString("// Code generated from protocol-ext/*.go by `go generate ./protocol-ext`. DO NOT EDIT.\n\nexport interface Methods {\n")
	for _, m := range a.methods {
		comment("  ", a.docs[m.Name])
		fmt.Fprintf(&out, "  %q: { params: %s; result: %s };\n", m.Name, a.tsType(m.Params), a.tsType(m.Result))
	}
	out.WriteString("}\n\nexport interface Events {\n")
	for _, e := range a.events {
		comment("  ", a.docs[e.Name])
		fmt.Fprintf(&out, "  %q: %s;\n", e.Name, a.tsType(e.Params))
	}
	out.WriteString("}\n\nexport const ErrorCode = {\n")
	for _, code := range a.constants["ErrorCode"] {
		fmt.Fprintf(&out, "  %s: %s,\n", code.name, code.literal)
	}
	out.WriteString("} as const;\n")
	for _, t := range a.types {
		out.WriteString("\n")
		comment("", a.docs[t.Name()])
		switch fields := a.fields(t); {
		case t.Kind() != reflect.Struct:
			fmt.Fprintf(&out, "export type %s = %s;\n", t.Name(), strings.Join(a.literals(t), " | "))
		case len(fields) == 0:
			fmt.Fprintf(&out, "export type %s = Record<string, never>;\n", t.Name())
		default:
			fmt.Fprintf(&out, "export interface %s {\n", t.Name())
			for _, f := range fields {
				comment("  ", f.doc)
				fmt.Fprintf(&out, "  %s: %s;\n", f.marked(), a.tsType(f.typ))
			}
			out.WriteString("}\n")
		}
	}
	return out.String()
}

func (f field) marked() string {
	if f.optional {
		return f.name + "?"
	}
	return f.name
}

func (a *api) literals(enum reflect.Type) (literals []string) {
	for _, c := range a.constants[enum.Name()] {
		literals = append(literals, c.literal)
	}
	return literals
}

func (a *api) tsType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case a.named(t):
		return t.Name()
	case kind == reflect.Pointer:
		return a.tsType(t.Elem())
	case primitive(t) == "array":
		return a.tsType(t.Elem()) + "[]"
	case kind == reflect.Map:
		return "Record<string, " + a.tsType(t.Elem()) + ">"
	case kind == reflect.Interface:
		return "unknown"
	case primitive(t) == "integer":
		return "number"
	default:
		return primitive(t)
	}
}
