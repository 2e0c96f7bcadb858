package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxSignature = 20

// describe gives what the server knows of the name at a spot: its signature with the start of its documentation, its source, and its uses.
func (q search) describe(ctx context.Context, s *server, symbol Symbol, spot object, source []string) (string, error) {
	hover, err := s.call(ctx, "textDocument/hover", spot)
	if err != nil {
		return "", err
	}
	references, err := s.call(ctx, "textDocument/references", spot)
	if err != nil {
		return "", err
	}
	written := strings.Join(strings.Fields(strings.Join(source, " ")), " ")
	var signature []string
	for line := range strings.Lines(cmp.Or(hover.Get("contents.value").Str, hover.Get("contents").Str)) {
		// What the source shows need not be said twice.
		if line = strings.TrimRight(line, "\r\n "); !strings.HasPrefix(line, "```") && !strings.Contains(written, strings.Join(strings.Fields(line), " ")) {
			signature = append(signature, cut(line, 300))
		}
	}
	uses := q.uses(slices.DeleteFunc(references.Array(), func(reference gjson.Result) bool {
		path, line := locate(reference)
		return path == symbol.path && line == symbol.nameLine() && reference.Get("range.start.character").Int() == symbol.position.Get("character").Int()
	}))
	title := fmt.Sprintf("%s at %s:%s", symbol.Name, q.show(symbol.path), symbol.span())
	parts := []string{title, atMost(maxSignature, signature), atMost(maxSource, source), fmt.Sprintf("Uses: %d", len(uses)), atMost(maxUses, uses)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"), nil
}

// uses quotes each line of the checkout that has a reference, once.
func (q search) uses(references []gjson.Result) (uses []string) {
	slices.SortFunc(references, func(a, b gjson.Result) int {
		aPath, aLine := locate(a)
		bPath, bLine := locate(b)
		return cmp.Or(cmp.Compare(aPath, bPath), cmp.Compare(aLine, bLine))
	})
	var source []string
	current := ""
	for _, reference := range references {
		path, line := locate(reference)
		if path != current {
			if current, source = path, nil; q.readable(path) {
				text, _ := read(path)
				source = strings.Split(text, "\n")
			}
		}
		if source != nil {
			uses = append(uses, fmt.Sprintf("%s:%d: %s", q.show(path), line, strings.TrimSpace(lineOf(source, line))))
		}
	}
	return slices.Compact(uses)
}
