package rust

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// surface is a name that every example in documentation uses. An example is built only when it runs, and its own code
// has no outline. So all that may decide whether it builds, or act without being counted, defines this name.
const surface = ".the library's declarations and documentation"

// markSurface leaves out only the code of unit tests, and those statements that matter only if they run.
func (s *source) markSurface() {
	forTests := make([]bool, len(s.Nodes))
	// exposed marks what is in a function whose body is part of its type.
	exposed := make([]bool, len(s.Nodes))
	for i, node := range s.Nodes {
		own, inner := s.Own[i], node.Parent >= 0
		forTests[i] = isForTests(own) || inner && forTests[node.Parent]
		exposed[i] = node.Kind == coverage.Function && hidesItsType(own) || inner && exposed[node.Parent]
		declares := node.Kind == coverage.Function || node.Kind == coverage.Declaration
		if !forTests[i] && (declares || exposed[i] || own.Has("const")) {
			s.Nodes[i].Defines = append(slices.Clip(node.Defines), surface)
		}
	}
}

func hidesItsType(signature braces.Tokens) bool {
	returned := signature[len(signature.Until("->")):]
	return signature.Has("async") || returned.Has("impl")
}

// isForTests reports whether an item has #[test] or #[cfg(test)] as its first attribute.
func isForTests(item braces.Tokens) bool {
	words := strings.Join(item.At(1).Inner.Words(), " ")
	return item.At(0).Is("#") && (words == "test" || words == "cfg test")
}

// addDocs adds a node, which spans no line, for each piece of documentation.
func (s *source) addDocs(tokens braces.Tokens) {
	for _, t := range tokens.Flat() {
		if t.Doc == "" {
			continue
		}
		s.Nodes = append(s.Nodes, coverage.Node{
			Kind: coverage.Declaration, Parent: -1, Start: max(1, t.Start.Line-strings.Count(t.Doc, "\n")),
			Hash: fmt.Sprintf("%.8x", sha256.Sum256([]byte(t.Doc))),
		})
		s.Own = append(s.Own, nil)
	}
}
