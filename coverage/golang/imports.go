package golang

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
)

// header notes the imports. An ordinary one becomes part of the hash of each node that uses it, and is a link if its
// package may act at init. Those that no qualifier names make one statement, without lines.
func (w *walker) header() {
	qualifiers := map[string]bool{}
	ast.Inspect(w.file, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok {
				qualifiers[id.Name] = true
			}
		}
		return true
	})
	var effects []string
	for _, spec := range w.file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := importName(spec, imported)
		w.aliases[name] = spec.Name != nil
		w.imports[name] = imported
		if !qualifiers[name] && imported != "embed" && imported != "unsafe" {
			effects = append(effects, name+" "+imported)
		}
	}
	for _, group := range w.file.Comments {
		for _, comment := range group.List {
			// With cgo, comments are code.
			if strings.HasPrefix(comment.Text, "//go:debug ") || w.imports["C"] != "" {
				effects = append(effects, comment.Text)
			}
		}
	}
	if slices.Sort(effects); effects != nil {
		node := w.add(coverage.Statement, -1, w.file.Name)
		w.node(node).End, w.salts[node] = 0, strings.Join(effects, "\n")
	}
	w.links()
}

func (w *walker) links() {
	for _, spec := range w.file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		root, _, _ := strings.Cut(imported, "/")
		if !slices.Contains(quiet, root) || imported == "net/http/pprof" {
			link := w.node(w.add(coverage.Declaration, -1, spec.Path))
			link.Name, link.Links = imported, true
		}
	}
}

// quiet lists the folders of the standard library whose packages register nothing with others.
var quiet = strings.Fields(`archive bufio bytes cmp compress container context database debug embed encoding errors flag fmt
	go hash html index io iter log maps math mime net os path plugin reflect regexp runtime slices sort strconv strings structs
	sync syscall testing text time unicode unique unsafe weak`)

var versionSuffix = regexp.MustCompile(`[/.]v\d+$`)

// importName guesses as goimports does. A wrong guess is never used as a qualifier, which header notices.
func importName(spec *ast.ImportSpec, imported string) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return strings.TrimPrefix(path.Base(versionSuffix.ReplaceAllString(imported, "")), "go-")
}
