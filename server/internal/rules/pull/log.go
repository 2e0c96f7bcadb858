package pull

import (
	"regexp"
	"slices"
	"strings"

	"lanehand/server/internal/rules/prompt"
)

// How much of a log is quoted, in lines: around each that tells of a failure, at its end, and in all.
const (
	linesBefore = 3
	linesAfter  = 12
	linesAtEnd  = 15
	mostLines   = 150
	longestLine = 300
)

// Excerpt returns the parts of a check's log that tell why it failed, without colours and time stamps.
func Excerpt(log string) string {
	noise := regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|section_(start|end):\d+:\S*|^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	failure := regexp.MustCompile(`\b(FAIL|FAILED|ERROR|Traceback|panic|panicked)\b|(?i:\berror(\[\w+\])?(:|\]| TS\d))|\wError\b|^not ok|[✗✖×●]|^\S+:\d+:\d+: `)
	lines := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	wanted, left := make([]bool, len(lines)), mostLines
	want := func(from, to int) {
		for i := max(from, 0); i < min(to, len(lines)) && left > 0; i++ {
			if !wanted[i] {
				wanted[i] = true
				left--
			}
		}
	}
	clean := func(line string) string { return noise.ReplaceAllString(prompt.Clip(line, 4*longestLine), "") }
	want(len(lines)-linesAtEnd, len(lines))
	for i := 0; i < len(lines) && left > 0; i++ {
		if failure.MatchString(clean(lines[i])) {
			want(i-linesBefore, i+linesAfter+1)
		}
	}
	var kept []string
	for i, line := range lines {
		if wanted[i] {
			line = Visible(prompt.Clip(clean(line), longestLine))
		} else {
			line = "…"
		}
		kept = append(kept, line)
	}
	return strings.Join(slices.CompactFunc(kept, func(a, b string) bool { return a == "…" && b == "…" }), "\n")
}
