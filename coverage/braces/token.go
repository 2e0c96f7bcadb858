// Package braces outlines sources in which brackets give the structure, and tells from recorded lines which of their
// statements ran. It knows no grammar: a language says where its items and statements end. A wrong guess there makes a
// node larger or has it count as run, and so selects more tests, never fewer.
package braces

import (
	"slices"
	"strings"
)

// Kind is what a token is.
type Kind uint8

// The kinds of token.
const (
	Sign Kind = iota
	Word
	Literal
	// Group is a pair of brackets with all that is between them. Its text is the opening one.
	Group
)

// Position counts lines and bytes from 1.
type Position struct{ Line, Column int }

// Before reports whether p comes first.
func (p Position) Before(other Position) bool {
	return p.Line < other.Line || p.Line == other.Line && p.Column < other.Column
}

// Token is a word, a sign, a literal or a group.
type Token struct {
	Kind  Kind
	Text  string
	Start Position
	// End is its last line.
	End   int
	Inner Tokens
	// Doc is the documentation comments before it.
	Doc string
}

// Is reports whether the token's text is one of these.
func (t Token) Is(texts ...string) bool { return slices.Contains(texts, t.Text) }

// Tokens are neighbours inside the same brackets.
type Tokens []Token

// At returns a token, or an empty one for an index out of range.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Last returns the last token, or an empty one.
func (ts Tokens) Last() Token { return ts.At(len(ts) - 1) }

// Index returns where the first token with one of the texts is, or -1. It does not look into groups.
func (ts Tokens) Index(texts ...string) int {
	return slices.IndexFunc(ts, func(t Token) bool { return t.Is(texts...) })
}

// Has reports whether Index finds anything.
func (ts Tokens) Has(texts ...string) bool { return ts.Index(texts...) >= 0 }

// Until returns the tokens before the first with one of the texts, or all.
func (ts Tokens) Until(texts ...string) Tokens {
	if at := ts.Index(texts...); at >= 0 {
		return ts[:at]
	}
	return ts
}

// Flat returns every token, each group followed by what is in it and by a sign for its end.
func (ts Tokens) Flat() Tokens { return ts.appendFlat(nil) }

func (ts Tokens) appendFlat(flat Tokens) Tokens {
	for _, t := range ts {
		flat = append(flat, t)
		if t.Kind == Group {
			flat = append(t.Inner.appendFlat(flat), Token{Text: ")"})
		}
	}
	return flat
}

// Words returns the text of each word, at any depth.
func (ts Tokens) Words() []string {
	var words []string
	for _, t := range ts.Flat() {
		if t.Kind == Word {
			words = append(words, strings.Trim(t.Text, "`"))
		}
	}
	return words
}

// StartsLine reports whether a token is on a later line than the end of the one before it.
func (ts Tokens) StartsLine(i int) bool { return ts.At(i).Start.Line > ts.At(i-1).End }

// Split cuts the tokens wherever starts, given the piece so far and the index of the next token, says so.
func (ts Tokens) Split(starts func(piece Tokens, next int) bool) []Tokens {
	var pieces []Tokens
	from := 0
	for next := 1; next <= len(ts); next++ {
		if next == len(ts) || starts(ts[from:next], next) {
			pieces = append(pieces, ts[from:next:next])
			from = next
		}
	}
	return pieces
}

// Terminated splits items or statements that end in a semicolon or a block.
func (ts Tokens) Terminated() []Tokens {
	return ts.Split(func(piece Tokens, next int) bool {
		t := ts[next]
		switch {
		case t.Is("else", "catch", "finally", "as", "in", "instanceof"):
			return false
		case t.Is("while") && piece[0].Is("do") && !piece.Has("while"):
			return false
		case piece.Last().Is("{"):
			return t.Kind == Word || t.Is("#", "@") || ts.StartsLine(next) && !t.Is(".", "?", ";", "=", "|", "=>")
		default:
			return piece.Last().Is(";")
		}
	})
}
