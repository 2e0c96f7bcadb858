package jvm

import (
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// thisFile is a name that all of a file's code uses. What changes a class's shape defines it.
const thisFile = "its class"

// source is a parsed file, and the grammar that builds it.
type source struct {
	*braces.File
	kotlin bool
	pkg    string
	// classes are those at the top level; methods, the tests that its classes declare.
	classes []class
	methods []method
	// fields says of each whether it is static.
	fields map[string]bool
}

type class struct {
	name     string
	line     int
	abstract bool
	supers   []string
}

type method struct {
	// name is such as "CartTest.Empty.total".
	name string
	line int
}

// scope is the type whose members are being read.
type scope struct {
	node int
	// path has its name, after those of the types around it.
	path []string
	// static is set where all fields are: in an interface or an object, and at the top level.
	static bool
}

// shape returns the names that a change to the type's members defines.
func (in scope) shape() []string { return append(braces.Global(in.path...), thisFile) }

func parse(file string, content []byte) *source {
	s := &source{kotlin: path.Ext(file) == ".kt", fields: map[string]bool{}}
	s.File = braces.NewFile(s)
	syntax := javaSyntax
	if s.kotlin {
		syntax = kotlinSyntax
	}
	tokens, err := syntax.Lex(content)
	if err != nil {
		s.Invalid = err.Error()
	}
	s.members(scope{node: -1, static: true}, tokens)
	return s
}

func (s *source) members(in scope, tokens braces.Tokens) {
	for _, item := range s.split(tokens) {
		core := withoutModifiers(item)
		head := core.Until("(", "{", "=", ":")
		switch {
		case len(item) == 1 && item[0].Is(";"):
		case core.At(0).Is("import") && !core.Has("*"):
			s.imported(item)
		case core.At(0).Is("package", "import"):
			s.header(item, core)
		case head.Has("class", "interface", "enum", "object") || head.At(0).Is("record") && len(head) > 1:
			s.class(in, item, core)
		case s.kotlin && head.Has("fun", "constructor"), !s.kotlin && core.At(len(head)).Is("(") && len(head) > 0:
			s.function(in, item, core)
		case s.kotlin && head.Has("val", "var", "typealias"), !s.kotlin && len(head) > 1 && in.node >= 0:
			s.field(in, item, core)
		case in.node >= 0 && !in.static && !item.Has("static"):
			// An instance's initialiser.
			s.Add(coverage.Node{Kind: coverage.Declaration, Parent: in.node, Defines: in.shape()}, item, item)
		default:
			s.Add(coverage.Node{Kind: coverage.Statement, Parent: in.node}, item, item)
		}
	}
}

// header adds a line that may change what any name means. The words of a package's name are no uses.
func (s *source) header(item, core braces.Tokens) {
	if core[0].Is("package") {
		s.pkg = strings.Join(core[1:].Words(), ".")
	}
	s.AddDirective(coverage.Node{Parent: -1, Hash: spelling(item)}, item, nil)
}

func (s *source) imported(item braces.Tokens) {
	words := item.Words()
	name := words[len(words)-1]
	node := coverage.Node{Kind: coverage.Declaration, Parent: -1, Hash: spelling(item), Defines: []string{name}}
	if item.Has("static", "as") {
		node.Uses = braces.Global(words[max(0, len(words)-3) : len(words)-1]...)
	}
	if s.kotlin {
		// It may be an operator, or a delegate's accessor, which is called by no name.
		node.Defines = append(node.Defines, thisFile)
	}
	s.Add(node, item, nil)
}

func spelling(item braces.Tokens) string {
	var text strings.Builder
	for _, t := range item.Flat() {
		text.WriteString(t.Text + " ")
	}
	return text.String()
}

func (s *source) class(in scope, item, core braces.Tokens) {
	keyword := core.Index("class", "interface", "object")
	if keyword < 0 {
		keyword = core.Index("enum", "record")
	}
	name := "Companion"
	if next := core.At(keyword + 1); next.Kind == braces.Word {
		name = strings.Trim(next.Text, "`")
	}
	own, body := item, braces.Tokens(nil)
	if item.Last().Is("{") {
		own, body = item[:len(item)-1], item.Last().Inner
	}
	inner := scope{path: append(slices.Clip(in.path), name), static: core[keyword].Is("object") || !s.kotlin && core[keyword].Is("interface")}
	node := coverage.Node{Kind: coverage.Declaration, Parent: in.node, Name: name, Defines: inner.shape()}
	inner.node = s.Add(node, item, own)
	if in.node < 0 {
		c := class{name: name, line: item[0].Start.Line, abstract: item.Has("abstract", "interface")}
		if from := own.Index("extends", "implements", ":"); from >= 0 {
			c.supers = own[from+1:].Words()
		}
		s.classes = append(s.classes, c)
	}
	if constants := body.Until(";"); core.Has("enum") && len(constants) > 0 {
		node = coverage.Node{Kind: coverage.Declaration, Parent: inner.node, Defines: inner.shape()}
		for _, t := range constants {
			if t.Kind == braces.Word {
				node.Defines = append(node.Defines, "."+t.Text)
			}
		}
		s.Add(node, constants, constants)
		body = body[len(constants):]
	}
	s.members(inner, body)
}

var testMarks = []string{"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"}

func (s *source) function(in scope, item, core braces.Tokens) {
	marks, name := item[:len(item)-len(core)], strings.Trim(core.Until("(").Last().Text, "`")
	node := coverage.Node{Kind: coverage.Function, Parent: in.node, Name: name, Defines: braces.Global(name)}
	if name == "constructor" {
		node.Defines = braces.Global(in.path...)
	}
	own, body := item, []braces.Tokens(nil)
	if equals := item.Index("="); s.kotlin && equals >= 0 && equals < len(item)-1 {
		own, body = item[:equals+1], []braces.Tokens{item[equals+1:]}
	} else if item.Last().Is("{") {
		own, body = item[:len(item)-1], s.split(item.Last().Inner)
	}
	isTest := marks.Has(testMarks...)
	if isTest || strings.HasPrefix(name, "test") && marks.Has("public") && slices.Contains(s.outermost().supers, "TestCase") {
		s.methods = append(s.methods, method{strings.Join(append(slices.Clip(in.path), name), "."), item[0].Start.Line})
	}
	// A library may call it, as an override or by reflection. This node has no uses, so only an edit sets it off.
	if !isTest && (marks.Has("@", "operator") || !marks.Has("private")) {
		s.Add(coverage.Node{Kind: coverage.Declaration, Parent: in.node, Hash: spelling(own), Defines: in.shape()}, item[:1], nil)
	}
	if len(body) == 0 {
		node.Uses = []string{thisFile}
	}
	if marks.Has("inline") {
		// Its callers have a copy, under lines of their own.
		own = item
	}
	s.Body(s.Add(node, item, own), body)
}

// outermost returns the top-level class that is being read.
func (s *source) outermost() class {
	if len(s.classes) == 0 {
		return class{}
	}
	return s.classes[len(s.classes)-1]
}

func (s *source) field(in scope, item, core braces.Tokens) {
	node := coverage.Node{Kind: coverage.Declaration, Parent: in.node}
	static := in.static || item.Has("static")
	var names []string
	if s.kotlin {
		names = braces.Tokens{core.Until(":", "=", "by", "get").Last()}.Words()
	}
	for i, t := range core {
		if !s.kotlin && t.Kind == braces.Word && core.At(i+1).Is("=", ",", ";", "[") {
			names = append(names, t.Text)
		}
	}
	value := core[len(core.Until("=")):]
	for _, name := range names {
		if s.kotlin || !slices.Contains(value.Words(), name) || value.Has(",") || len(names) == 1 {
			node.Name = name
			node.Defines = append(node.Defines, "."+name)
			s.fields[name] = s.fields[name] || static
		}
	}
	// A constant is copied to where it is named. Any other field may be read by reflection, or fail as its class loads.
	if constant := static && item.Has("final", "const") && !item.Has("@") && !value.Flat().Has("(", "{", "["); !constant || node.Name == "" {
		node.Defines = append(node.Defines, in.shape()...)
	}
	s.Add(node, item, item)
}

var keywords = strings.Fields(`boolean break byte case catch char class continue do double else extends false finally
	float for fun if implements instanceof int interface long new null return short super switch this throw throws true try
	val var void when while public private protected static final`)

// Uses gives each word twice: an import is matched in its own file, and a declaration in any.
func (s *source) Uses(kind coverage.Kind, own braces.Tokens) []string {
	words := slices.DeleteFunc(braces.Mentions(own, "$"), func(word string) bool { return slices.Contains(keywords, word) })
	names := append(braces.Global(words...), words...)
	if kind == coverage.Statement && len(own) > 0 {
		names = append(names, thisFile)
	}
	return names
}
