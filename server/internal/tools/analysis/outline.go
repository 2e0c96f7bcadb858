package analysis

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

const maxOutline = 200

// Symbol is a declaration.
type Symbol struct {
	// Name is qualified by what holds it, as in "Cart.total".
	Name string
	// Kind is "function" or "class", which stands for any type; it is "" for variables, fields and the like.
	Kind string
	// StartLine and EndLine count from 1 and include both ends.
	StartLine, EndLine int

	path string
	// position is that of the name, as the server counts.
	position gjson.Result
	depth    int
	// local is true inside a function or a variable.
	local bool
}

var kinds = map[int64]string{5: "class", 10: "class", 11: "class", 23: "class", 6: "function", 9: "function", 12: "function"}

// values are the kinds whose children are no declarations of the file: variables and constants.
var values = []int64{13, 14}

// Enclosing returns the innermost function or class that holds the lines, or else a declaration of several lines at the
// top of the file; or nil. A buffer stands in for the file, which then need not exist.
func (s *Service) Enclosing(ctx context.Context, place Place, name string, buffer *string, first, last int) (found *Symbol, err error) {
	err = s.withFile(ctx, place, name, func(ctx context.Context, server *server, path string) error {
		if buffer != nil {
			server.give(path, clean(*buffer))
		} else if err := server.open(path); err != nil {
			return err
		}
		symbols, err := server.symbols(ctx, path)
		for _, symbol := range symbols {
			whole := symbol.Kind != "" && !anonymous.MatchString(symbol.Name) || symbol.depth == 0 && symbol.EndLine > symbol.StartLine
			if whole && symbol.StartLine <= first && last <= symbol.EndLine {
				found = &symbol
			}
		}
		return err
	})
	return found, err
}

// Outline gives the first line of each declaration. Fields and locals are left out.
func (s *Service) Outline(ctx context.Context, place Place, query ext.CodePath) (text string, err error) {
	if query.Path == "" {
		return "", ext.Errorf(ext.Invalid, "name a file")
	}
	err = s.withFile(ctx, place, query.Path, func(ctx context.Context, server *server, path string) error {
		if err := server.open(path); err != nil {
			return err
		}
		symbols, err := server.symbols(ctx, path)
		source := strings.Split(server.opened[path], "\n")
		var lines []string
		for _, symbol := range symbols {
			if !symbol.local && (symbol.Kind != "" || symbol.depth == 0) {
				lines = append(lines, strings.Repeat("  ", symbol.depth)+symbol.span()+" "+strings.Trim(lineOf(source, symbol.nameLine()), " \t{:"))
			}
		}
		text = cmp.Or(atMost(maxOutline, slices.Compact(lines)), "It declares nothing.")
		return err
	})
	return text, err
}

func (s Symbol) span() string {
	if s.StartLine == s.EndLine {
		return fmt.Sprint(s.StartLine)
	}
	return fmt.Sprintf("%d-%d", s.StartLine, s.EndLine)
}

func (s Symbol) nameLine() int { return int(s.position.Get("line").Int()) + 1 }

var (
	// receiver is how gopls names a method: (*List[T]).Len.
	receiver = regexp.MustCompile(`^\(\*?([^\[)]+)[^)]*\)\.`)
	// anonymous is how TypeScript names a function that has no name.
	anonymous = regexp.MustCompile(`(>| callback)$`)
)

// symbols lists an open file's declarations in order, each before those within it.
func (s *server) symbols(ctx context.Context, path string) (all []Symbol, err error) {
	var walk func(list gjson.Result, within Symbol)
	walk = func(list gjson.Result, within Symbol) {
		items := list.Array()
		slices.SortStableFunc(items, func(a, b gjson.Result) int {
			return cmp.Compare(extent(a).Get("start.line").Int(), extent(b).Get("start.line").Int())
		})
		for _, item := range items {
			symbol, kind, lines := within, item.Get("kind").Int(), extent(item)
			symbol.Name, symbol.Kind = within.Name+receiver.ReplaceAllString(item.Get("name").Str, "$1."), kinds[kind]
			symbol.StartLine, symbol.EndLine = int(lines.Get("start.line").Int())+1, int(lines.Get("end.line").Int())+1
			if symbol.position = item.Get("selectionRange.start"); !symbol.position.Exists() {
				symbol.position = lines.Get("start")
			}
			all = append(all, symbol)
			walk(item.Get("children"), Symbol{
				Name: symbol.Name + ".", path: path, depth: symbol.depth + 1, local: symbol.local || symbol.Kind == "function" || slices.Contains(values, kind),
			})
		}
	}
	list, err := s.call(ctx, "textDocument/documentSymbol", object{"textDocument": document(path)})
	walk(list, Symbol{path: path})
	return all, err
}

// extent reads either of the protocol's two forms of a symbol.
func extent(item gjson.Result) gjson.Result {
	if lines := item.Get("range"); lines.Exists() {
		return lines
	}
	return item.Get("location.range")
}
