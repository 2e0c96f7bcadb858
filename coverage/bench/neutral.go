//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// neutralCode has, for each language, a statement that does nothing and a function that nobody calls.
var neutralCode = map[string]struct{ statement, function string }{
	"go":     {"_ = %d; ", "\nfunc Spare%d(n int) int {\n\treturn n + 1\n}\n"},
	"python": {"assert %d >= 0; ", "\n\ndef spare_%d(n):\n    return n + 1\n"},
	"js":     {"globalThis.String(%d); ", "\nexport function spare%d() {\n  return 1;\n}\n"},
}

// neutral returns an edit that changes the code and not what it does: mostly a statement that tests run, and every
// fourth time a new function. No line moves, so the other sites stay true.
func (s *seeder) neutral(n int) (fault, error) {
	code := neutralCode[s.language.Name()]
	sites := s.sites[inFunction]
	for _, at := range s.random.Perm(len(sites)) {
		f := fault{site: sites[at], kind: "a new statement"}
		original, err := os.ReadFile(s.w.Abs(f.file))
		if err != nil {
			return f, err
		}
		lines := strings.Split(string(original), "\n")
		line := lines[f.line-1]
		statement := strings.TrimLeft(line, " \t")
		if n%4 == 3 {
			f.kind = "a new function"
			f.content = fmt.Appendf(original, code.function, n)
			return f, nil
		}
		lines[f.line-1] = strings.TrimSuffix(line, statement) + fmt.Sprintf(code.statement, n) + statement
		f.content = []byte(strings.Join(lines, "\n"))
		if parses, err := s.isFault(f, original); parses || err != nil {
			return f, err
		}
	}
	return fault{}, errors.New("no line is left to add a statement to; ask for fewer tasks")
}
