package braces

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Syntax is what differs between languages below the level of tokens.
type Syntax struct {
	NestedComments bool
	// Literal returns the length of the string or character at the start of text: 0 if there is none, -1 if it never ends.
	Literal func(text string) int
}

// pairs are the signs that mean something else when they are apart.
var pairs = []string{"->", "=>", "::", "&&", "||", "++", "--", "==", "!=", "<=", ">=", "+=", "-=", ".."}

var docMarks = []string{"///", "//!", "/**", "/*!"}

// maxDepth bounds the recursion of all that walks tokens.
const maxDepth = 500

type lexer struct {
	Syntax
	rest string
	at   Position
	doc  string
}

// Lex returns a source's tokens. CRLF and a BOM make no difference.
func (s Syntax) Lex(content []byte) (Tokens, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	l := &lexer{Syntax: s, rest: text, at: Position{1, 1}}
	return l.until("", 0)
}

func (l *lexer) until(closer string, depth int) (Tokens, error) {
	var tokens Tokens
	for {
		if err := l.skipSpace(); err != nil {
			return nil, err
		}
		switch {
		case l.rest == "" && closer == "":
			return tokens, nil
		case l.rest == "":
			return nil, l.fault("a " + closer + " is missing")
		case l.rest[:1] == closer:
			l.take(1)
			return tokens, nil
		case strings.Contains(")]}", l.rest[:1]):
			return nil, l.fault("this " + l.rest[:1] + " closes nothing")
		case depth > maxDepth:
			return nil, l.fault("brackets are nested too deeply")
		}
		t, err := l.token(depth)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, t)
	}
}

func (l *lexer) token(depth int) (t Token, err error) {
	t = Token{Start: l.at, Doc: l.doc}
	l.doc = ""
	literal := l.Literal(l.rest)
	word := len(l.rest) - len(strings.TrimLeftFunc(l.rest, inWord))
	bracket := strings.IndexByte("([{", l.rest[0])
	_, size := utf8.DecodeRuneInString(l.rest)
	switch {
	case literal < 0:
		return t, l.fault("a string never ends")
	case literal > 0:
		t.Kind, size = Literal, literal
		if l.rest[0] == '`' {
			t.Kind = Word
		}
	case word > 0 && unicode.IsDigit(rune(l.rest[0])):
		t.Kind, size = Literal, word
	case word > 0:
		t.Kind, size = Word, word
	case bracket >= 0:
		t.Kind = Group
	case Token{Text: l.rest[:min(2, len(l.rest))]}.Is(pairs...):
		size = 2
	}
	t.Text = l.take(size)
	if t.Kind == Group {
		t.Inner, err = l.until(")]}"[bracket:bracket+1], depth+1)
	}
	t.End = l.at.Line
	return t, err
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) skipSpace() error {
	for {
		l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, unicode.IsSpace)))
		size := 0
		switch {
		case strings.HasPrefix(l.rest, "//"):
			line, _, _ := strings.Cut(l.rest, "\n")
			size = len(line)
		case strings.HasPrefix(l.rest, "/*"):
			size = l.blockComment()
		default:
			return nil
		}
		if size < 0 {
			return l.fault("a comment never ends")
		}
		if comment := l.take(size); slices.Contains(docMarks, comment[:min(3, size)]) {
			l.doc += comment + "\n"
		}
	}
}

func (l *lexer) blockComment() int {
	depth := 1
	for i := 2; i+1 < len(l.rest); i++ {
		switch pair := l.rest[i : i+2]; {
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth--
			i++
		case pair == "/*" && l.NestedComments:
			depth++
			i++
		}
	}
	return -1
}

func (l *lexer) take(size int) string {
	text := l.rest[:size]
	l.rest = l.rest[size:]
	l.at.Column += size
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		l.at = Position{l.at.Line + strings.Count(text, "\n"), size - last}
	}
	return text
}

func (l *lexer) fault(what string) error { return fmt.Errorf("line %d: %s", l.at.Line, what) }

// Quoted returns the length of a literal that starts and ends with quote and has backslash escapes, or -1.
func Quoted(text, quote string) int {
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	return -1
}
