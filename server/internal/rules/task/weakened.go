package task

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// FileEdit is the lines that a change takes from one file and gives it.
type FileEdit struct {
	Path           string
	Removed, Added []string
}

var signs = sync.OnceValue(func() (s struct{ file, declaration, skip, assertion, comment *regexp.Regexp }) {
	s.file = regexp.MustCompile(`(?i)(^|[/._-])(tests?|specs?|__tests__|conftest)([/._-]|$)`)
	s.declaration = regexp.MustCompile("^\\s*(?:func (?:\\([^)]*\\) )?((?:Test|Fuzz|Example)\\w*)\\(|(?:async )?def (test\\w*)\\(|" +
		"(?:x?it|x?test|t\\.Run)(?:\\.\\w+)*\\(\\s*[\"'`]([^\"'`]+))")
	s.skip = regexp.MustCompile(`\b[tb]\.Skip(f|Now)?\(|\bpytest\.(mark\.)?(skip|skipif|xfail)\b|@(unittest\.)?(skip\w*|expectedFailure)\b|\bself\.skipTest\(|` +
		`\b(it|test|describe)\.(skip\w*|todo|only|fails|failing)\b|\bx(it|test|describe)\(|^//go:build\b|#\[ignore\b|@(Disabled|Ignore)\b`)
	s.assertion = regexp.MustCompile(`\bassert\w*\b|\brequire\.[A-Z]|\bexpect\(|\b[tb]\.(Error|Fatal|Fail)\w*\(|\bpytest\.raises\(`)
	s.comment = regexp.MustCompile(`^\s*(#|// |//[^g]|/\*|\* )`)
	return s
})

// IsTestFile reports whether a path is named like one of tests, or of what they use.
func IsTestFile(path string) bool { return signs().file.MatchString(path) }

// Weakened names the tests that a change deletes, skips or takes checks from, for the reviewer to look at.
// It goes by the lines alone, so that it also sees what no runner would list.
func Weakened(edits []FileEdit) (flags []string) {
	var declared []string
	for _, edit := range edits {
		declared = append(declared, declarations(edit.Added)...)
	}
	for _, edit := range edits {
		if !IsTestFile(edit.Path) {
			continue
		}
		deleted := slices.DeleteFunc(declarations(edit.Removed), func(name string) bool { return slices.Contains(declared, name) })
		for _, name := range deleted {
			flags = append(flags, fmt.Sprintf("%s: %s was deleted", edit.Path, name))
		}
		for _, line := range except(matching(signs().skip, edit.Added), matching(signs().skip, edit.Removed)) {
			flags = append(flags, fmt.Sprintf("%s: a test is skipped by `%.80s`", edit.Path, line))
		}
		if lost := except(matching(signs().assertion, edit.Removed), matching(signs().assertion, edit.Added)); len(lost) > 0 && len(deleted) == 0 {
			flags = append(flags, fmt.Sprintf("%s: checks were changed or removed (%d), such as `%.80s`", edit.Path, len(lost), lost[0]))
		}
	}
	return flags
}

func declarations(lines []string) (names []string) {
	for _, line := range lines {
		if found := signs().declaration.FindStringSubmatch(line); found != nil {
			names = append(names, strings.Join(found[1:], ""))
		}
	}
	return names
}

// matching returns the lines of code that match, with their spacing evened out.
func matching(sign *regexp.Regexp, lines []string) (matched []string) {
	for _, line := range lines {
		if sign.MatchString(line) && !signs().comment.MatchString(line) {
			matched = append(matched, strings.Join(strings.Fields(line), " "))
		}
	}
	return matched
}

// except takes each of others out of lines once.
func except(lines, others []string) []string {
	spare := map[string]int{}
	for _, other := range others {
		spare[other]++
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		spare[line]--
		return spare[line] >= 0
	})
}
