package braces

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"lanehand/coverage"
)

// Grammar is what a language says about the inside of a function.
type Grammar interface {
	// Arms divides a block's tokens into its arms, each with its statements. A plain block is one arm with no label.
	Arms(block Tokens) []Arm
	// Sealed reports whether the group at an index holds something other than statements, such as a macro's input.
	Sealed(tokens Tokens, at int) bool
	// Item adds the nodes of a statement that declares something, and reports whether it did.
	Item(parent int, statement Tokens) bool
	// Uses returns the names that a node of this kind uses, given its own tokens, flat.
	Uses(kind coverage.Kind, own Tokens) []string
}

// Arm is one way through a block.
type Arm struct {
	Label      Tokens
	Statements []Tokens
}

// File is an outline, with the tokens that each of its nodes came from.
type File struct {
	coverage.Outline
	// Own has each node's tokens, flat and without its children's.
	Own     []Tokens
	grammar Grammar
}

// NewFile returns a file with no nodes.
func NewFile(grammar Grammar) *File { return &File{grammar: grammar} }

// Add appends a node that spans some tokens and stands for own, and returns its index. Hash, if set, is hashed too.
func (f *File) Add(node coverage.Node, span, own Tokens) int {
	return f.addFlat(node, span, own.Flat())
}

// AddDirective adds a statement that is for the compiler, such as a package's name. A change to it selects all who load
// its file. It spans no line, so that it never counts as code that no test runs.
func (f *File) AddDirective(node coverage.Node, span, own Tokens) {
	node.Kind = coverage.Statement
	at := f.Add(node, span, own)
	f.Nodes[at].End = 0
}

func (f *File) addFlat(node coverage.Node, span, flat Tokens) int {
	sum := sha256.New()
	fmt.Fprint(sum, node.Hash)
	for _, t := range flat {
		sum.Write(append([]byte(t.Text), 0))
	}
	node.Hash = hex.EncodeToString(sum.Sum(nil)[:8])
	node.Start = span[0].Start.Line
	node.End = span.Last().End
	node.Uses = distinct(slices.Concat(node.Uses, f.grammar.Uses(node.Kind, flat)))
	node.Defines = distinct(node.Defines)
	f.Nodes = append(f.Nodes, node)
	f.Own = append(f.Own, flat)
	return len(f.Nodes) - 1
}

func distinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Body adds the statements of a function.
func (f *File) Body(function int, statements []Tokens) {
	for _, statement := range statements {
		if !f.grammar.Item(function, statement) {
			f.statement(function, statement)
		}
	}
}

func (f *File) statement(parent int, tokens Tokens) {
	own, blocks := f.withoutBlocks(tokens)
	node := f.addFlat(coverage.Node{Kind: coverage.Statement, Parent: parent}, tokens, own)
	for i, block := range blocks {
		for _, arm := range f.grammar.Arms(block.Inner) {
			span := slices.Concat(arm.Label, slices.Concat(arm.Statements...))
			if len(span) == 0 {
				continue
			}
			branch := coverage.Node{Kind: coverage.Branch, Parent: node, Hash: fmt.Sprint(i)}
			f.Body(f.Add(branch, span, arm.Label), arm.Statements)
		}
	}
}

// withoutBlocks flattens a statement, and takes out what is in its blocks.
func (f *File) withoutBlocks(tokens Tokens) (own, blocks Tokens) {
	for i, t := range tokens {
		switch {
		case t.Kind != Group || f.grammar.Sealed(tokens, i):
			own = tokens[i : i+1].appendFlat(own)
		case t.Is("{"):
			own = append(own, t)
			blocks = append(blocks, t)
		default:
			inner, nested := f.withoutBlocks(t.Inner)
			own = append(append(append(own, t), inner...), Token{Text: ")"})
			blocks = append(blocks, nested...)
		}
	}
	return own, blocks
}

// Global turns words into names that are matched in every file.
func Global(words ...string) []string {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = "." + word
	}
	return names
}

// Mentions returns the words among flat tokens, and those in the literals that hold one of the marks of a template.
func Mentions(flat Tokens, marks string) []string {
	var words []string
	for _, t := range flat {
		switch {
		case t.Kind == Word:
			words = append(words, strings.Trim(t.Text, "`"))
		case t.Kind == Literal && strings.ContainsAny(t.Text, marks):
			words = append(words, strings.FieldsFunc(t.Text, func(r rune) bool { return !inWord(r) })...)
		}
	}
	return words
}
