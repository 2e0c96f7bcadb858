package main

import (
	_ "embed"
	"fmt"
	"reflect"
	"strings"
)

//go:embed introduction.md
var introduction string

func (a *api) reference() string {
	var out strings.Builder
	row := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(&out, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		out.WriteString("|\n")
	}
	table := func(heading string, columns ...string) {
		fmt.Fprintf(&out, "\n%s\n\n", heading)
		row(columns...)
		out.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	}
	out.WriteString(introduction)
	table("## Methods", "Method", "Parameters", "Result", "Callers", "Does")
	for _, m := range a.methods {
		callers := "user"
		for _, role := range m.Roles {
			callers += ", " + string(role)
		}
		row(code(m.Name), a.link(m.Params), a.link(m.Result), callers, a.docs[m.Name])
	}
	table("## Events", "Event", "Payload", "Meaning")
	for _, e := range a.events {
		row(code(e.Name), a.link(e.Params), a.docs[e.Name])
	}
	table("## Errors", "Code", "Name", "Meaning")
	for _, c := range a.constants["ErrorCode"] {
		row(c.literal, c.name, c.doc)
	}
	out.WriteString("\n## Types\n")
	for _, t := range a.types {
		heading := fmt.Sprintf("### %s\n\n%s", t.Name(), a.docs[t.Name()])
		switch fields := a.fields(t); {
		case t.Kind() != reflect.Struct:
			table(heading, "Value", "Meaning")
			for _, c := range a.constants[t.Name()] {
				row(code(c.literal), c.doc)
			}
		case len(fields) == 0:
			fmt.Fprintf(&out, "\n%s\n", heading)
		default:
			table(heading, "Field", "Type", "Notes")
			for _, f := range fields {
				row(code(f.marked()), a.link(f.typ), f.doc)
			}
		}
	}
	return out.String()
}

func (a *api) link(t reflect.Type) string {
	text := code(a.tsType(t))
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if !a.named(t) {
		return text
	}
	return fmt.Sprintf("[%s](#%s)", text, strings.ToLower(t.Name()))
}

func code(text string) string { return "`" + text + "`" }
