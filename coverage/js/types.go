package js

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"lanehand/coverage"
)

// typesIndex is where the outline of a TypeScript file has its typesNode.
const typesIndex = 0

// typesNode stands for a file's types, as the tokens that compiling takes out. It spans no line: only a test whose
// transformer checks types hits it, unless decorators may carry the types into the running program.
func typesNode(source []byte, p *program, loader api.Loader) coverage.Node {
	code, origins := p.code, p.origins
	if loader == api.LoaderTSX {
		compiled := compile(source, loader, api.JSXPreserve)
		// A file of types alone has no map.
		origins, _ = sourcemap.Parse("", compiled.Map)
		code = compiled.Code
	}
	written, kept := wordsOf(source), wordsOf(code)
	erased := map[string]int{}
	for _, w := range written {
		erased[w.text]++
	}
	for _, w := range kept {
		erased[w.text]--
	}
	var summary []byte
	for _, text := range slices.Sorted(maps.Keys(erased)) {
		if erased[text] > 0 {
			summary = fmt.Appendf(summary, "%d %s\n", erased[text], text)
		}
	}
	// Counts miss two types that change places. The map tells which uses of a word were the erased ones.
	survivors := placesOf(kept, origins)
	for i, w := range written {
		if erased[w.text] <= 0 || survivors[w.place] || !w.hasPlace() {
			continue
		}
		// An annotation may also move to a neighbour.
		if i > 0 && written[i-1].next == ':' {
			summary = fmt.Append(summary, written[i-1].text, ":")
		}
		summary = fmt.Appendln(summary, w.text)
	}
	node := coverage.Node{Kind: coverage.Function, Parent: -1, Start: 1, Name: "types", Hash: hashOf(summary)}
	if erased["__decorateClass"] < 0 {
		node.Kind = coverage.Statement
	}
	return node
}

// word is a token that may be part of a type.
type word struct {
	text string
	place
	// next is the token after it, as the scanner gives it.
	next rune
}

// place is a position as source maps have it: a line from 1, and a column from 0 in UTF-16 units.
type place struct{ line, column int }

// placesOf returns where compiled words were in the source.
func placesOf(words []word, origins *sourcemap.Consumer) map[place]bool {
	if origins == nil {
		return nil
	}
	places := make(map[place]bool, len(words))
	for _, w := range words {
		if _, _, line, column, ok := origins.Source(w.line, w.column); ok {
			places[place{line, column}] = true
		}
	}
	return places
}

// unmapped are the words that types share with code, where a source map may give them no place of their own.
var unmapped = []string{
	"!", "&", "<", "as", "async", "catch", "class", "const", "default", "else", "export", "extends", "finally", "from", "function",
	"get", "if", "import", "in", "instanceof", "let", "new", "of", "set", "static", "typeof", "var", "while",
}

// hasPlace reports whether a source map would lead to the word, were it code.
func (w word) hasPlace() bool {
	switch w.text {
	case "?":
		return w.next == ':'
	case "[":
		return w.next == ']'
	}
	// The place of a negative number is its sign's.
	return !slices.Contains(unmapped, w.text) && !strings.HasPrefix(w.text, "-")
}

func wordsOf(code []byte) []word {
	var s scanner.Scanner
	s.Init(bytes.NewReader(code))
	s.Error = func(*scanner.Scanner, string) {}
	var words []word
	at, offset := place{line: 1}, 0
	for previous, token := rune(0), s.Scan(); token != scanner.EOF; {
		at, offset = at.after(code[offset:s.Offset]), s.Offset
		text, counts := spelling(token, s.TokenText())
		if previous == '-' && (token == scanner.Int || token == scanner.Float) {
			text = "-" + text
		}
		if previous, token = token, s.Scan(); counts {
			words = append(words, word{text, at, token})
		}
	}
	return words
}

func (p place) after(text []byte) place {
	for _, r := range string(text) {
		if p.column += utf16.RuneLen(r); r == '\n' {
			p = place{line: p.line + 1}
		}
	}
	return p
}

// spelling evens out or leaves out what formatters, or esbuild, add, drop and respell.
func spelling(token rune, text string) (string, bool) {
	switch token {
	case scanner.Ident:
		// esbuild numbers the names that shadow others, and writes undefined as void 0.
		return strings.Replace(strings.TrimRight(text, "0123456789"), "undefined", "void", 1), true
	case scanner.String, scanner.Char:
		text = strings.Trim(text, `"'`)
		return text, !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r > '~' })
	case scanner.Int, scanner.Float:
		if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
			return fmt.Sprint(float64(whole)), true
		}
		number, err := strconv.ParseFloat(text, 64)
		return fmt.Sprint(number), err == nil
	}
	return text, strings.ContainsRune("?![&<", token)
}
