package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strconv"
	"strings"
)

// source holds what reflection cannot see.
type source struct {
	// docs are comments, by type name, Type.Field or wire name.
	docs      map[string]string
	constants map[string][]constant
}

// constant is one value of an enum; literal is as written, so a string has its quotes.
type constant struct{ name, literal, doc string }

func readSource(dir string) (source, error) {
	src := source{docs: map[string]string{}, constants: map[string][]constant{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return src, err
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return src, err
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				src.read(group)
			}
		}
	}
	return src, nil
}

func (s source) read(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.docs[spec.Name.Name] = sentence(group.Doc)
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, f := range fields.Fields.List {
					for _, name := range f.Names {
						s.docs[spec.Name.Name+"."+name.Name] = sentence(f.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			s.readValue(spec, group)
		}
	}
}

func (s source) readValue(spec *ast.ValueSpec, group *ast.GenDecl) {
	if len(spec.Values) != 1 {
		return
	}
	name := spec.Names[0].Name
	doc := spec.Doc
	if !group.Lparen.IsValid() {
		doc = group.Doc
	}
	// The Go name means nothing on the wire, so the comment starts at its verb.
	text := strings.TrimPrefix(strings.TrimPrefix(sentence(doc), name+" "), "is ")
	if text != "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if enum, ok := spec.Type.(*ast.Ident); ok && group.Tok == token.CONST {
		s.constants[enum.Name] = append(s.constants[enum.Name], constant{name, types.ExprString(spec.Values[0]), text})
	}
	if call, ok := spec.Values[0].(*ast.CallExpr); ok && len(call.Args) > 0 {
		if wire, err := strconv.Unquote(types.ExprString(call.Args[0])); err == nil {
			s.docs["lanehand/"+wire] = text
		}
	}
}

func sentence(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
