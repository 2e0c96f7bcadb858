package ext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseSourcePlace reads "FILE" or "FILE:LINE".
func ParseSourcePlace(text string) SourcePlace {
	at := strings.LastIndexByte(text, ':')
	if line, err := strconv.Atoi(text[at+1:]); at > 0 && err == nil && line > 0 {
		return SourcePlace{Path: text[:at], Line: line}
	}
	return SourcePlace{Path: text}
}

// Stretches calls visit for each run of lines that the same tests cover, with its numbers as "7" or "7-12".
func (c LineCoverage) Stretches(visit func(numbers string, first CoveredLine)) {
	for rest := c.Lines; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && rest[n].Count == first.Count && slices.Equal(rest[n].Tests, first.Tests) {
			n++
		}
		numbers := strconv.Itoa(first.Line)
		if n > 1 {
			numbers = fmt.Sprintf("%d-%d", first.Line, rest[n-1].Line)
		}
		visit(numbers, first)
		rest = rest[n:]
	}
}
