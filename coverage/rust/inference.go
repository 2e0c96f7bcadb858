package rust

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// An edit can change what other code means without that code naming it, or the edit being run. The names here tie them together.

// linkTypes has each statement define the types that may be inferred from it, for the statements that leave those open.
func (s *source) linkTypes() {
	// function is the outermost around each node, and open has the names of the types that are left open so far.
	function := make([]string, len(s.Nodes))
	open := map[string]bool{}
	// valued marks the statements whose blocks give a value of a type that is not written down.
	valued := make([]bool, len(s.Nodes))
	for i := range s.Nodes {
		node, own := &s.Nodes[i], s.Own[i]
		if node.Parent >= 0 {
			function[i] = function[node.Parent]
		}
		if function[i] == "" {
			if node.Kind == coverage.Function {
				function[i] = node.Name
			}
			continue
		}
		typeOf := func(word string) string { return "the type of " + word + " in " + function[i] }
		isOpen := func(word string) bool { return open[typeOf(word)] }
		for _, word := range braces.Mentions(own, "{") {
			if isOpen(word) {
				node.Defines = append(node.Defines, typeOf(word))
			}
		}
		origin := own
		if node.Kind == coverage.Branch {
			origin = s.Own[node.Parent]
		}
		if mayBeAnyType(origin) || slices.ContainsFunc(braces.Mentions(origin, ""), isOpen) {
			for _, word := range boundWithoutType(node.Kind, own) {
				open[typeOf(word)] = true
				node.Uses = append(node.Uses, typeOf(word))
			}
		}
		if node.Kind != coverage.Statement {
			continue
		}
		block := s.Nodes[node.Parent]
		isValue := block.Kind == coverage.Branch && valued[block.Parent] && (!own.Last().Is(";") || own.Has("break"))
		if isValue {
			node.Defines = append(node.Defines, typeOf("a block"))
		}
		valued[i] = own.Has("{") && (isValue || takesValue(own))
		if valued[i] {
			node.Uses = append(node.Uses, typeOf("a block"))
		}
	}
}

var plainNumber = regexp.MustCompile(`^(0x[\da-fA-F_]+|\d[\d_]*([eE]\d*)?)$`)

// mayBeAnyType reports whether a statement may leave a type to its users. A call may be of a generic function.
func mayBeAnyType(own braces.Tokens) bool {
	for i, t := range own {
		isCall := t.Is("(") && (own.At(i-1).Kind == braces.Word && unicode.IsLower(rune(own[i-1].Text[0])) || own.At(i-1).Is(">"))
		if isCall || t.Is("!", "None", "|") || t.Is("[") && len(t.Inner) == 0 || plainNumber.MatchString(t.Text) && !own.At(i-1).Is(".") {
			return true
		}
	}
	return own.At(0).Is("let") && !own.Has("=")
}

// boundWithoutType returns the variables that a node brings in, but for those whose whole type it gives.
func boundWithoutType(kind coverage.Kind, own braces.Tokens) []string {
	var patterns braces.Tokens
	if kind == coverage.Branch {
		patterns = own.Until("if")
	}
	for i, t := range own {
		rest := own[i+1:]
		switch pattern := rest.Until("="); {
		case t.Is("let") && !isTyped(pattern):
			patterns = slices.Concat(patterns, pattern)
		case t.Is("for"):
			patterns = slices.Concat(patterns, rest.Until("in"))
		case t.Is("|") && own.At(i-1).Is("(", ",", "=", "move"):
			patterns = slices.Concat(patterns, rest.Until("|"))
		}
	}
	return slices.DeleteFunc(braces.Mentions(patterns, ""), func(word string) bool {
		return isCapitalised(word) || slices.Contains(keywords, word)
	})
}

func isTyped(pattern braces.Tokens) bool {
	return pattern.Has(":") && !pattern.Has("_") && !pattern.Until(":").Has("{")
}

// takesValue reports whether a statement does something with the value of a block, and does not say its type.
func takesValue(own braces.Tokens) bool {
	if own.At(0).Is("let") {
		return !isTyped(own.Until("="))
	}
	return !own.At(0).Is("if", "match", "for", "while", "loop", "unsafe", "return", "{", "'")
}

func isCapitalised(word string) bool { return strings.ToLower(word[:1]) != word[:1] }

// A trait's methods can be called only where it is imported, and those calls do not name it.
const (
	ownTraits     = "the traits in scope"
	foreignTraits = ".the traits that a glob brings in"
)

// linkTraits has the imports that may be of traits select the calls of methods in their file.
func (s *source) linkTraits() {
	mentioned := map[string]bool{}
	for _, node := range s.Nodes {
		for _, name := range node.Uses {
			mentioned[name] = true
		}
	}
	for i := range s.Nodes {
		node := &s.Nodes[i]
		isType := func(name string) bool { return isCapitalised(name[1:]) }
		isUnnamed := func(name string) bool { return isType(name) && !mentioned[name] }
		switch {
		case node.Kind == coverage.Statement && s.Own[i].Has(".", "::") && node.End > 0 && node.Parent >= 0:
			node.Uses = append(node.Uses, ownTraits)
		case !slices.Contains(s.imports, i):
		case slices.ContainsFunc(node.Defines, isUnnamed):
			node.Defines = append(node.Defines, ownTraits, foreignTraits)
		case slices.ContainsFunc(node.Defines, isType):
			node.Defines = append(node.Defines, ownTraits)
		}
	}
}

// addGlob has a file take in the traits of others through a glob. That of a module inside it is mostly of its own.
func (s *source) addGlob(parent int, item braces.Tokens) {
	if flat := item.Flat(); flat.Has("*") && (parent < 0 || !flat.Has("super")) {
		glob := coverage.Node{Kind: coverage.Declaration, Parent: parent, Uses: []string{foreignTraits}, Defines: []string{ownTraits}}
		at := s.Add(glob, item, nil)
		s.Nodes[at].End = 0
	}
}
