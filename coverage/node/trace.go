package node

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"lanehand/coverage"
)

// loaded is V8's account of one script. Its offsets count UTF-16 units.
type loaded struct {
	URL       string
	Functions []struct {
		// Ranges has the function's own first, and each later one overrides those around it.
		Ranges []struct{ StartOffset, EndOffset, Count int }
	}
}

func pathOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return address
	}
	if file := filepath.FromSlash(parsed.Path); filepath.IsAbs(file) {
		return file
	}
	return filepath.FromSlash(strings.TrimPrefix(parsed.Path, "/"))
}

func (r *run) owns(file string) bool {
	return filepath.IsAbs(file) && !filepath.IsAbs(r.w.Rel(file)) && !strings.Contains(filepath.ToSlash(file), "/node_modules/")
}

var variable = regexp.MustCompile(`\benv(?:\.|\[["'])(\w+)|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b`)

func (r *run) trace() coverage.Trace {
	var t coverage.Trace
	if json.Unmarshal([]byte(r.w.Text(filepath.Join(r.job, "watched"))), &t) != nil {
		return coverage.Trace{Doubt: "its process ended before it could say which files it read"}
	}
	t.Hits = map[string]coverage.Hits{}
	// A folder that is not there has no reports.
	reports, _ := os.ReadDir(filepath.Join(r.job, "v8"))
	for _, entry := range reports {
		var report struct{ Result []loaded }
		if json.Unmarshal([]byte(r.w.Text(filepath.Join(r.job, "v8", entry.Name()))), &report) != nil {
			return coverage.Trace{Doubt: "V8's report of its coverage cannot be read"}
		}
		for _, script := range report.Result {
			if file := pathOf(script.URL); r.owns(file) {
				text := r.w.Text(file)
				t.Hits[file] = script.addHits(t.Hits[file], text)
				for _, match := range variable.FindAllStringSubmatch(text, -1) {
					t.Variables = append(t.Variables, match[1]+match[2])
				}
			}
		}
	}
	if _, counted := t.Hits[r.w.Abs(r.file)]; !counted {
		return coverage.Trace{Doubt: "V8 reported no coverage of it"}
	}
	t.Reads = slices.DeleteFunc(t.Reads, func(file string) bool {
		_, ran := t.Hits[file]
		return ran || !r.owns(file)
	})
	t.Reads = append(t.Reads, r.data...)
	return t
}

// addHits adds the lines on which any code ran. If what V8 ran was not this very text, all did.
func (l loaded) addHits(hits coverage.Hits, text string) coverage.Hits {
	units := utf16.Encode([]rune(text))
	ran := make([]bool, len(units))
	entered := map[int]bool{}
	// Node blanks types out, which moves nothing, and then adds a line that names the file.
	const note = "\n\n//# sourceURL="
	lengths := []int{len(units), len(units) + unitsIn(note+l.URL), len(units) + unitsIn(note+pathOf(l.URL))}
	exact := false
	for _, function := range l.Functions {
		for i, span := range function.Ranges {
			exact = exact || span.StartOffset == 0 && slices.Contains(lengths, span.EndOffset)
			entered[span.StartOffset] = entered[span.StartOffset] || i == 0 && span.Count > 0
			for at := max(0, span.StartOffset); at < min(span.EndOffset, len(units)); at++ {
				ran[at] = span.Count > 0
			}
		}
	}
	line := 1
	for at, unit := range units {
		if !exact || entered[at] {
			hits.Entered = appendOnce(hits.Entered, line)
		}
		if (!exact || ran[at]) && !unicode.IsSpace(rune(unit)) {
			hits.Lines = appendOnce(hits.Lines, line)
		}
		if unit == '\n' {
			line++
		}
	}
	return hits
}

func unitsIn(text string) int { return len(utf16.Encode([]rune(text))) }

func appendOnce(lines []int, line int) []int {
	if len(lines) > 0 && lines[len(lines)-1] == line {
		return lines
	}
	return append(lines, line)
}
