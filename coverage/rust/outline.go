package rust

import (
	"slices"
	"strings"
	"unicode/utf8"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

var syntax = braces.Syntax{NestedComments: true, Literal: literal}

// literal tells a character from a lifetime, and finds the end of a raw string.
func literal(text string) int {
	switch text[0] {
	case '"':
		return braces.Quoted(text, `"`)
	case '\'':
		_, size := utf8.DecodeRuneInString(text[1:])
		if strings.HasPrefix(text[1:], `\`) || strings.HasPrefix(text[1+size:], "'") {
			return braces.Quoted(text, "'")
		}
	case 'b', 'c', 'r':
		after, raw := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(text, "b"), "c"), "r")
		quote := strings.TrimLeft(after, "#")
		if !raw || !strings.HasPrefix(quote, `"`) {
			return 0
		}
		_, rest, closed := strings.Cut(quote[1:], `"`+after[:len(after)-len(quote)])
		if !closed {
			return -1
		}
		return len(text) - len(rest)
	}
	return 0
}

// source is a parsed file, and the grammar that builds it.
type source struct {
	*braces.File
	// self has the names of the type whose impl is being read; implicit, whether that impl is a trait's.
	self     []string
	implicit bool
	// imports are the nodes of those that name what they bring in.
	imports []int
}

func parse(content []byte) *source {
	s := &source{}
	s.File = braces.NewFile(s)
	// The added sign takes the documentation at the end of the file.
	tokens, err := syntax.Lex(slices.Concat(content, []byte("\n;")))
	if err != nil {
		s.Invalid = err.Error()
		return s
	}
	s.addDocs(tokens)
	s.items(-1, tokens[:len(tokens)-1])
	s.linkTraits()
	s.linkTypes()
	s.markSurface()
	return s
}

func (s *source) items(parent int, tokens braces.Tokens) {
	for tokens.At(0).Is("#") && tokens.At(1).Is("!") && tokens.At(2).Is("[") {
		s.AddDirective(coverage.Node{Parent: parent}, tokens[:3], tokens[:3])
		tokens = tokens[3:]
	}
	for _, item := range tokens.Terminated() {
		switch keyword := item.At(keywordOf(item)); {
		case s.Item(parent, item):
		case keyword.Is("use", "crate"), keyword.Is("mod") && item.Last().Is(";"):
			s.AddDirective(coverage.Node{Parent: parent}, item, item)
			s.addGlob(parent, item)
		default:
			// What is not understood, such as a macro's call, may declare anything.
			s.Add(coverage.Node{Kind: coverage.Statement, Parent: parent}, item, item)
		}
	}
}

// linked are the attributes with which an item acts although nothing names it.
var linked = []string{
	"ctor", "dtor", "no_mangle", "export_name", "link_section", "used", "global_allocator", "panic_handler",
	"distributed_slice", "macro_use",
}

// keywordOf returns the index of the word that says what an item is.
func keywordOf(item braces.Tokens) int {
	for i, t := range item {
		before := item.At(i - 1)
		switch {
		case t.Is("#", "pub", "async", "unsafe", "default", "extern", "safe"):
		case t.Is("[") && before.Is("#"), t.Is("(") && before.Is("pub"), t.Kind == braces.Literal && before.Is("extern"):
		case t.Is("const") && item.At(i+1).Is("fn", "unsafe", "async", "extern"):
		default:
			return i
		}
	}
	return len(item)
}

func (s *source) Item(parent int, item braces.Tokens) bool {
	at := keywordOf(item)
	keyword, rest := item.At(at), item[min(at+1, len(item)):]
	if rest.At(0).Is("mut", "!") {
		rest = rest[1:]
	}
	if rest.At(0).Is("r") && rest.At(1).Is("#") {
		rest = rest[2:]
	}
	name := rest.At(0)
	node := coverage.Node{Kind: coverage.Declaration, Parent: parent, Name: name.Text, Defines: braces.Global(name.Text)}
	switch {
	case slices.ContainsFunc(item[:at].Words(), func(word string) bool { return slices.Contains(linked, word) }):
		return false
	case keyword.Is("impl") && item.Last().Is("{"):
		s.impl(node, item, rest)
	case keyword.Is("use") && !rest.Flat().Has("*", "_"):
		s.use(node, item, rest)
	case name.Kind != braces.Word:
		return false
	case keyword.Is("fn"):
		s.function(node, item, item[:at].Has("const"))
	case keyword.Is("mod", "trait") && item.Last().Is("{"):
		s.container(node, item)
	case keyword.Is("struct", "enum", "union"):
		s.dataType(node, item, keyword.Is("enum"))
	case keyword.Is("const", "static", "type", "macro_rules"):
		s.member(node, item)
		s.Add(node, item, item)
	default:
		return false
	}
	return true
}

// container adds a module or a trait. A cfg on it decides whether its items exist, so it then defines their names too.
func (s *source) container(node coverage.Node, item braces.Tokens) {
	head := item[:len(item)-1]
	at := s.Add(node, item, head)
	s.items(at, item.Last().Inner)
	if flat := head.Flat(); flat.Has("cfg") && !flat.Has("test") {
		for _, inner := range s.Nodes[at+1:] {
			s.Nodes[at].Defines = append(s.Nodes[at].Defines, inner.Defines...)
		}
	}
}

func (s *source) function(node coverage.Node, item braces.Tokens, constant bool) {
	node.Kind = coverage.Function
	s.member(node, item)
	if !item.Last().Is("{") {
		node.Kind = coverage.Declaration
		s.Add(node, item, item)
		return
	}
	own := item[:len(item)-1]
	if constant {
		// The compiler may run it, where nothing is counted.
		own = item
	}
	s.Body(s.Add(node, item, own), item.Last().Inner.Terminated())
}

// member has the coming or going of a trait's member select the users of the type, since a library may call it.
func (s *source) member(node coverage.Node, item braces.Tokens) {
	if s.implicit {
		s.Add(coverage.Node{Kind: coverage.Declaration, Parent: node.Parent, Hash: node.Name, Defines: s.self}, item[:1], nil)
	}
}

func (s *source) impl(node coverage.Node, item, rest braces.Tokens) {
	head := rest[:len(rest)-1].Until("where")
	trait := head.Index("for")
	outer, outerImplicit := s.self, s.implicit
	s.self = nil
	node.Name = "impl " + strings.Join(head.Words(), " ")
	node.Defines = braces.Global(head[trait+1:].Words()...)
	impl := s.Add(node, item, item[:len(item)-1])
	s.self = node.Defines
	s.implicit = trait >= 0
	s.items(impl, item.Last().Inner)
	s.self, s.implicit = outer, outerImplicit
}

// use defines the names that it brings in. Names are matched in every file, so only one that it renames is a use.
func (s *source) use(node coverage.Node, item, tree braces.Tokens) {
	node.Name, node.Defines = "", nil
	flat := tree.Flat()
	for i, t := range flat {
		switch next := flat.At(i + 1); {
		case t.Kind != braces.Word, t.Is("as", "self"):
		case next.Is("as"):
			node.Uses = append(node.Uses, "."+t.Text)
		case !next.Is("::"), flat.At(i + 2).Inner.Has("self"):
			node.Defines = append(node.Defines, "."+t.Text)
		}
	}
	for _, t := range item.Flat() {
		node.Hash += t.Text + " "
	}
	s.imports = append(s.imports, s.Add(node, item, nil))
}

func (s *source) dataType(node coverage.Node, item braces.Tokens, enum bool) {
	for _, t := range item.Last().Inner {
		if enum && t.Kind == braces.Word {
			node.Defines = append(node.Defines, "."+t.Text)
		}
	}
	// A derive can turn documentation into behaviour, as with help texts.
	if flat := item.Flat(); derivesMore(flat) {
		for _, t := range flat {
			node.Hash += t.Doc
		}
	}
	s.Add(node, item, item)
}

// derivesMore reports whether an item derives a trait that may read its documentation.
func derivesMore(flat braces.Tokens) bool {
	plain := strings.Fields("Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize serde")
	other := func(word string) bool { return !slices.Contains(plain, word) }
	for i, t := range flat {
		if t.Is("derive") && slices.ContainsFunc(flat.At(i+1).Inner.Words(), other) {
			return true
		}
	}
	return false
}

func (*source) Arms(block braces.Tokens) []braces.Arm {
	if !block.Has("=>") {
		return []braces.Arm{{Statements: block.Terminated()}}
	}
	ends := func(arm braces.Tokens, next int) bool {
		afterBlock := arm.Last().Is("{") && arm.At(len(arm)-2).Is("=>") && !block[next].Is(",", ".", "?")
		return afterBlock || arm.Last().Is(",") && arm.Has("=>")
	}
	var arms []braces.Arm
	for _, tokens := range block.Split(ends) {
		arm := braces.Arm{Label: tokens.Until("=>")}
		if body := tokens[min(len(arm.Label)+1, len(tokens)):]; len(body) > 0 {
			arm.Statements = []braces.Tokens{body}
		}
		arms = append(arms, arm)
	}
	return arms
}

func (*source) Sealed(tokens braces.Tokens, at int) bool {
	macro := tokens.At(at-1).Is("!") && tokens.At(at-2).Kind == braces.Word && !tokens.At(at-2).Is("if", "while")
	return macro || tokens.At(at-1).Is("const")
}

// keywords name nothing. "Self" is replaced by the names of its type.
var keywords = strings.Fields(`as async await break const continue crate dyn else enum false fn for if impl in let loop
	match mod move mut pub ref return self Self static struct super trait true type unsafe use where while`)

func (s *source) Uses(_ coverage.Kind, own braces.Tokens) []string {
	words := slices.DeleteFunc(braces.Mentions(own, "{"), func(word string) bool { return slices.Contains(keywords, word) })
	names := braces.Global(words...)
	for i, t := range own {
		// A derive's attribute names a function in a string.
		if t.Kind == braces.Literal && own.At(i-1).Is("=") && own.Has("#") {
			names = append(names, braces.Global(braces.Mentions(own[i:i+1], `"`)...)...)
		}
	}
	if own.Has("Self") {
		names = append(names, s.self...)
	}
	return names
}
