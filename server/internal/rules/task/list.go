package task

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var bullet = regexp.MustCompile(`^\s*\S+\s*(\[[ xX]\]\s+)?`)

// Items returns the items of a text that is one Markdown list, each with what is nested in it. Any other text is its own one item.
func Items(source string) (items []string) {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r\n", "\n")
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(source)))
	if document.ChildCount() != 1 || document.FirstChild().Kind() != ast.KindList {
		return []string{source}
	}
	for item := document.FirstChild().FirstChild(); item != nil; item = item.NextSibling() {
		end := len(source)
		if next := item.NextSibling(); next != nil {
			end = next.Pos()
		}
		if !item.HasChildren() {
			continue
		}
		indent := strings.Repeat(" ", item.(*ast.ListItem).Offset)
		body := bullet.ReplaceAllString(source[item.Pos():end], "")
		items = append(items, strings.TrimSpace(strings.ReplaceAll(body, "\n"+indent, "\n")))
	}
	return items
}
