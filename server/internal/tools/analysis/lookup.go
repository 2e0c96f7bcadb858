package analysis

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

const (
	// maxOutlined is how many of the files that mention a name are opened; past that, the server's index narrows them.
	maxOutlined = 30
	// maxDescribed is how many symbols of one name are given in full.
	maxDescribed = 3
	maxSource    = 60
	maxUses      = 20
)

// search is the search for one name.
type search struct {
	Place
	name, word string
	mention    *regexp.Regexp
}

// Lookup describes the symbols of a name. One that the project only uses gets its place, signature and uses.
func (s *Service) Lookup(ctx context.Context, place Place, query ext.CodeName) (string, error) {
	q := search{Place: place, name: receiver.ReplaceAllString(strings.TrimSuffix(strings.ReplaceAll(strings.TrimSpace(query.Name), "::", "."), "()"), "$1.")}
	if q.word = q.name[strings.LastIndex(q.name, ".")+1:]; q.word == "" || len(q.name) > 500 {
		return "", ext.Errorf(ext.Invalid, "give a name, such as total or Cart.total")
	}
	q.mention = regexp.MustCompile(`(?:^|[^\pL\pN_])(` + regexp.QuoteMeta(clean(q.word)) + `)(?:[^\pL\pN_]|$)`)
	under, err := place.find(cmp.Or(query.Path, place.Root))
	if err != nil {
		return "", err
	}
	files, err := place.files(ctx)
	if err != nil {
		return "", err
	}
	mentioning := slices.DeleteFunc(place.sources(under, q.candidates(under, files)), func(path string) bool {
		text, _ := read(path)
		return !q.mention.MatchString(text)
	})
	var answers, notes []string
	failure := ext.Errorf(ext.NotFound, "no source file defines or uses %s", query.Name)
	for _, group := range place.byLanguage(mentioning) {
		err := s.with(ctx, place, group.language, files, func(ctx context.Context, server *server) error {
			found, err := q.answer(ctx, server, group.paths)
			answers = append(answers, found...)
			return err
		})
		if err != nil {
			failure, notes = err, append(notes, fmt.Sprintf("Not searched: %s files: %v", group.name, err))
		}
	}
	if len(answers) == 0 {
		return "", failure
	}
	return strings.Join(append(answers, notes...), "\n\n"), nil
}

// candidates is a quick first pass over every source file, for those that have the word at all.
func (q search) candidates(under string, files []string) []string {
	languages, word, found := q.languages(), []byte(q.word), make([]string, len(files))
	var readers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for first := range stride {
		readers.Go(func() {
			var content bytes.Buffer
			for i := first; i < len(files); i += stride {
				if path := files[i]; within(under, path) && isSource(languages, path) && readInto(&content, path) == nil && bytes.Contains(content.Bytes(), word) {
					found[i] = path
				}
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(found, func(path string) bool { return path == "" })
}

func (q search) answer(ctx context.Context, s *server, paths []string) (answers []string, err error) {
	symbols, err := q.declared(ctx, s, paths)
	if err != nil {
		return nil, err
	}
	if len(symbols) == 0 {
		return q.used(ctx, s, paths)
	}
	if len(symbols) > maxDescribed {
		for _, symbol := range symbols {
			answers = append(answers, fmt.Sprintf("%s:%s %s", q.show(symbol.path), symbol.span(), symbol.Name))
		}
		return []string{fmt.Sprintf("%d symbols match; qualify the name, or give a path:\n%s", len(symbols), atMost(maxUses, answers))}, nil
	}
	for _, symbol := range symbols {
		source := strings.Split(s.opened[symbol.path], "\n")
		var lines []string
		for number := symbol.StartLine; number <= symbol.EndLine; number++ {
			lines = append(lines, lineOf(source, number))
		}
		answer, err := q.describe(ctx, s, symbol, at(symbol.path, symbol.position.Value()), lines)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// declared finds the name's declarations. Locals count only where there is nothing else.
func (q search) declared(ctx context.Context, s *server, paths []string) (found []Symbol, err error) {
	if len(paths) > maxOutlined {
		// Such a server may know only of open files, and of their projects.
		for _, path := range paths[:min(len(paths), maxChecked)] {
			if s.restarts {
				_ = s.open(path)
			}
		}
		indexed, err := s.call(ctx, "workspace/symbol", object{"query": q.word})
		if err != nil {
			return nil, err
		}
		declaring := map[string]bool{}
		for _, item := range indexed.Array() {
			if strings.HasSuffix("."+item.Get("name").Str, "."+q.word) {
				declaring[pathOf(item.Get("location.uri"))] = true
			}
		}
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !declaring[path] })
	}
	for _, path := range paths[:min(len(paths), maxChecked)] {
		if s.open(path) != nil {
			continue
		}
		symbols, err := s.symbols(ctx, path)
		if err != nil {
			return nil, err
		}
		// A name may also be qualified by its module or its package.
		module, folder := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), filepath.Base(filepath.Dir(path))
		for _, symbol := range symbols {
			if strings.HasSuffix("."+folder+"."+module+"."+symbol.Name, "."+q.name) || folder+"."+symbol.Name == q.name {
				found = append(found, symbol)
			}
		}
	}
	if outer := slices.DeleteFunc(slices.Clone(found), func(symbol Symbol) bool { return symbol.local }); len(outer) > 0 {
		return outer, nil
	}
	return found, nil
}

// used follows a mention of the name to a definition that no outline has, as in a library.
func (q search) used(ctx context.Context, s *server, paths []string) ([]string, error) {
	tries := 0
	for _, path := range paths {
		text, _ := read(path)
		for number, line := range strings.Split(text, "\n") {
			from := strings.Index(line, q.name)
			if from < 0 {
				continue
			}
			start := from + len(q.name) - len(q.word)
			if match := q.mention.FindStringSubmatchIndex(line[max(0, start-1):]); match == nil || max(0, start-1)+match[2] != start {
				continue
			}
			if tries++; tries > maxOutlined {
				return nil, nil
			}
			s.give(path, text)
			spot := at(path, object{"line": number, "character": len(utf16.Encode([]rune(line[:start])))})
			// Some servers fail a request for a word in a comment.
			if targets, err := s.call(ctx, "textDocument/definition", spot); err == nil && len(targets.Array()) > 0 {
				target := targets.Array()[0]
				home, line := locate(target)
				if q.Denied != nil && q.Denied(home) {
					return nil, ext.Errorf(ext.Forbidden, "a deny rule covers the file that defines %s", q.name)
				}
				answer, err := q.describe(ctx, s, Symbol{Name: q.name, StartLine: line, EndLine: line, path: home, position: target.Get("range.start")}, spot, nil)
				return []string{answer}, err
			} else if s.conn.Context().Err() != nil || ctx.Err() != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// at asks for declarations among the references, since pyright otherwise leaves out the one at the position.
func at(path string, position any) object {
	return object{"textDocument": document(path), "position": position, "context": object{"includeDeclaration": true}}
}

func locate(location gjson.Result) (path string, line int) {
	return pathOf(location.Get("uri")), int(location.Get("range.start.line").Int()) + 1
}
