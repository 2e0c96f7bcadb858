package golang

import (
	"crypto/sha256"
	"encoding/base64"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"lanehand/coverage"
)

type lexeme struct {
	pos  token.Pos
	kind token.Token
	text string
	// owner is the innermost node that spans it, or -1.
	owner int
}

// fingerprint gives each node the hash of its own tokens, and the names that they use.
func (w *walker) fingerprint() {
	lexemes, constraint := w.scan()
	find := func(pos token.Pos) int {
		at, _ := slices.BinarySearchFunc(lexemes, pos, func(l lexeme, pos token.Pos) int { return int(l.pos - pos) })
		return at
	}
	for node, span := range w.ranges {
		for i := find(span[0]); i < len(lexemes) && lexemes[i].pos < span[1]; i++ {
			lexemes[i].owner = node
		}
	}
	w.eachUse(func(id *ast.Ident, name string) {
		if owner := lexemes[find(id.Pos())].owner; owner >= 0 {
			w.node(owner).Uses = append(w.node(owner).Uses, name)
		}
	})
	for node, text := range w.ownText(lexemes) {
		n, salt := w.node(node), w.salts[node]
		if n.Parent < 0 {
			salt += constraint + w.file.Name.Name
		}
		if valued, ok := w.repeats[node]; ok && valued != node {
			salt, n.Uses = salt+w.node(valued).Hash, append(n.Uses, w.node(valued).Uses...)
		}
		sum := sha256.Sum256(append(text, salt...))
		slices.Sort(n.Uses)
		n.Hash, n.Uses = base64.RawStdEncoding.EncodeToString(sum[:12]), slices.Compact(n.Uses)
	}
}

// scan returns the tokens, each with the compiler directives before it, and the file's build constraint.
func (w *walker) scan() (lexemes []lexeme, constraint string) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", w.positions.Base(), len(w.content))
	s.Init(file, w.content, nil, scanner.ScanComments)
	for directives := ""; ; {
		pos, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return lexemes, constraint
		case kind == token.COMMENT && strings.HasPrefix(text, "//go:build "):
			constraint = text
		case kind == token.COMMENT && strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:generate"):
			directives += text
		case kind == token.COMMENT:
		case kind == token.IDENT:
			lexemes, directives = append(lexemes, lexeme{pos, kind, directives + text + w.imports[text], -1}), ""
		case kind.IsLiteral():
			lexemes = append(lexemes, lexeme{pos, kind, text, -1})
		default:
			lexemes, directives = append(lexemes, lexeme{pos, kind, directives + kind.String(), -1}), ""
		}
	}
}

// ownText joins each node's tokens, without the separators that only layout puts there.
func (w *walker) ownText(lexemes []lexeme) [][]byte {
	texts := make([][]byte, len(w.ranges))
	for i, l := range lexemes {
		if l.owner < 0 {
			continue
		}
		if l.kind == token.SEMICOLON || l.kind == token.COMMA {
			closes := i+1 < len(lexemes) && slices.Contains([]token.Token{token.RPAREN, token.RBRACE, token.RBRACK}, lexemes[i+1].kind)
			if closes || l.kind == token.SEMICOLON && lexemes[i-1].owner != l.owner {
				continue
			}
		}
		// A function literal's place in its statement matters.
		if n := w.node(l.owner); n.Kind == coverage.Function && n.Parent >= 0 && l.pos == w.ranges[l.owner][0] {
			texts[n.Parent] = append(texts[n.Parent], "func\x00"...)
		}
		texts[l.owner] = append(append(texts[l.owner], l.text...), 0)
	}
	return texts
}

// eachUse calls use with each name that an identifier may refer to outside its function.
func (w *walker) eachUse(use func(id *ast.Ident, name string)) {
	// spoken has the identifiers that are not plain references.
	spoken := map[*ast.Ident]bool{w.file.Name: true}
	for n := range ast.Preorder(w.file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			spoken[n.Name] = true
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				for _, name := range method.Names {
					use(name, member(name.Name))
				}
			}
		case *ast.SelectorExpr:
			spoken[n.Sel] = true
			if id, ok := n.X.(*ast.Ident); ok && !w.isLocal(id) && n.Sel.IsExported() {
				use(n.Sel, w.exportOf(id.Name, n.Sel.Name))
			}
			if w.qualified(n) == "" {
				use(n.Sel, member(n.Sel.Name))
			}
		case *ast.Ident:
			if spoken[n] || w.isLocal(n) || n.Name == "_" {
				continue
			}
			if use(n, n.Name); w.imports["."] != "" && n.IsExported() {
				use(n, exportPrefix+n.Name)
			}
		}
	}
}
