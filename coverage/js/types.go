package js

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/scanner"

	"github.com/evanw/esbuild/pkg/api"

	"lanehand/coverage"
)

// typesIndex is where the outline of a TypeScript file has its typesNode.
const typesIndex = 0

// typesNode stands for a file's types, as the tokens that compiling takes out. It spans no line: only a test whose
// transformer checks types hits it, unless decorators may carry the types into the running program.
func typesNode(source, compiled []byte, loader api.Loader) coverage.Node {
	if loader == api.LoaderTSX {
		compiled = compile(source, loader, api.JSXPreserve).Code
	}
	erased, kept := countTokens(source), countTokens(compiled)
	var summary []byte
	for _, token := range slices.Sorted(maps.Keys(erased)) {
		if count := erased[token] - kept[token]; count > 0 {
			summary = fmt.Appendf(summary, "%d %s\n", count, token)
		}
	}
	node := coverage.Node{Kind: coverage.Function, Parent: -1, Start: 1, Name: "types", Hash: hashOf(summary)}
	if kept["__decorateClass"] > 0 {
		node.Kind = coverage.Statement
	}
	return node
}

// countTokens leaves out what formatters, or esbuild, add, drop and respell.
func countTokens(code []byte) map[string]int {
	var s scanner.Scanner
	s.Init(bytes.NewReader(code))
	s.Error = func(*scanner.Scanner, string) {}
	counts := map[string]int{}
	for token := s.Scan(); token != scanner.EOF; token = s.Scan() {
		switch token {
		case scanner.Ident:
			// esbuild numbers the names that shadow others, and writes undefined as void 0.
			counts[strings.Replace(strings.TrimRight(s.TokenText(), "0123456789"), "undefined", "void", 1)]++
		case scanner.String, scanner.Char:
			if text := strings.Trim(s.TokenText(), `"'`); !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r > '~' }) {
				counts[text]++
			}
		case '?', '!', '[', '&', '<':
			counts[string(token)]++
		}
	}
	return counts
}
