package jvm

import (
	"slices"
	"strings"

	"lanehand/coverage/braces"
)

var (
	javaSyntax   = braces.Syntax{Literal: javaLiteral}
	kotlinSyntax = braces.Syntax{NestedComments: true, Literal: kotlinLiteral}
)

func javaLiteral(text string) int {
	for _, quote := range []string{`"""`, `"`, "'"} {
		if strings.HasPrefix(text, quote) {
			return braces.Quoted(text, quote)
		}
	}
	return 0
}

func kotlinLiteral(text string) int {
	switch {
	case text[0] == '\'', text[0] == '`':
		return braces.Quoted(text, text[:1])
	case strings.HasPrefix(text, `"""`):
		_, rest, closed := strings.Cut(text[3:], `"""`)
		if !closed {
			return -1
		}
		return len(text) - len(strings.TrimLeft(rest, `"`))
	case text[0] == '"':
		return template(text)
	}
	return 0
}

// template returns the length of a Kotlin string, in whose ${...} there may be further strings.
func template(text string) int {
	depth := 0
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case depth == 0 && c == '"':
			return i + 1
		case depth == 0 && c == '\\':
			i++
		case c == '{' && (depth > 0 || text[i-1] == '$' && text[i-2] != '\\'):
			depth++
		case depth > 0 && c == '}':
			depth--
		case depth > 0 && (c == '"' || c == '\''):
			inner := kotlinLiteral(text[i:])
			if inner < 0 {
				return -1
			}
			i += inner - 1
		}
	}
	return -1
}

// split divides the members of a type, or the statements of a block.
func (s *source) split(tokens braces.Tokens) []braces.Tokens {
	if !s.kotlin {
		return tokens.Terminated()
	}
	return tokens.Split(func(piece braces.Tokens, next int) bool {
		last, t := piece.Last(), tokens[next]
		switch {
		case t.Is("else"):
			return tokens.At(next + 1).Is("->")
		case last.Is(";"):
			return true
		case !tokens.StartsLine(next), len(withoutModifiers(piece)) == 0:
			return false
		case t.Is(".", "?", ":", "&&", "||", "{", "=", "->", ",", "catch", "finally", "as", "by", "where"):
			return false
		case piece.Has("val", "var") && withoutModifiers(tokens[next:min(next+12, len(tokens))]).At(0).Is("get", "set"):
			return false
		case last.Is("(") && piece.At(len(piece)-2).Is("if", "for", "while") && !piece[0].Is("do"), last.Is("else"):
			return false
		default:
			return last.Kind != braces.Sign || last.Is("++", "--", "!", "?", ">") || piece[0].Is("import")
		}
	})
}

var modifiers = strings.Fields(`public protected private internal static final abstract open override sealed default
	synchronized native strictfp transient volatile data inner inline value suspend operator infix tailrec external
	lateinit const companion annotation expect actual`)

// withoutModifiers returns what follows a declaration's annotations and modifiers.
func withoutModifiers(item braces.Tokens) braces.Tokens {
	for len(item) > 0 {
		switch first := item[0]; {
		case first.Is("@") && !item.At(1).Is("interface"):
			length := 2
			for item.At(length).Is(".", ":") {
				length += 2
			}
			if item.At(length).Is("(") {
				length++
			}
			item = item[min(length, len(item)):]
		case first.Is("@"), first.Is(modifiers...):
			item = item[1:]
		default:
			return item
		}
	}
	return nil
}

// Arms makes an arm of each case of a switch or a "when". A lambda's parameters count as a label too.
func (s *source) Arms(block braces.Tokens) []braces.Arm {
	arms := []braces.Arm{{}}
	for _, statement := range s.split(block) {
		for length := s.label(statement); length > 0; length = s.label(statement) {
			arms = append(arms, braces.Arm{Label: statement[:length]})
			statement = statement[length:]
		}
		if last := &arms[len(arms)-1]; len(statement) > 0 {
			last.Statements = append(last.Statements, statement)
		}
	}
	return arms
}

// label returns how many of a statement's tokens are the label of a case.
func (s *source) label(statement braces.Tokens) int {
	if s.kotlin {
		return statement.Index("->") + 1
	}
	if statement.At(0).Is("case", "default") {
		return statement.Index(":", "->") + 1
	}
	return 0
}

// Sealed keeps the body of a local or anonymous class whole, since a new method there acts with no statement changing.
func (*source) Sealed(tokens braces.Tokens, at int) bool {
	if !tokens[at].Is("{") {
		return false
	}
	for i, t := range slices.Backward(tokens[:at]) {
		switch {
		case t.Is("new", "object", "interface", "enum"), t.Is("class", "record") && tokens.At(i+1).Kind == braces.Word:
			return true
		case t.Is("{", "->", "="):
			return false
		}
	}
	return false
}

// Item finds nothing: what a function declares is part of a statement.
func (*source) Item(int, braces.Tokens) bool { return false }
