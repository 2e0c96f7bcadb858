package js

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
)

// trace is what recorder/work.cjs writes.
type trace struct {
	// Hits lists each file's lines between commas. A negative one enters a function, and 0 loads the file.
	Hits                                           map[string]string
	Reads, Probes, Writes, Trees, Variables, Leans []string
	// Whole are the sources that ran without probes. Typed are those whose types were checked. Data are the other files
	// that were imported.
	Whole, Typed, Data []string
}

func (r *run) convert(t *trace) *coverage.Trace {
	if t == nil {
		return nil
	}
	converted := &coverage.Trace{
		Hits: make(map[string]coverage.Hits, len(t.Hits)), Reads: slices.Concat(t.Reads, t.Data),
		Probes: t.Probes, Trees: t.Trees, Leans: t.Leans,
		// A new inline snapshot moves the lines of its test file, as an edit does.
		Writes:    slices.DeleteFunc(t.Writes, func(file string) bool { _, isTest := r.targets[file]; return isTest }),
		Variables: slices.DeleteFunc(t.Variables, func(name string) bool { return strings.HasPrefix(name, "LANEHAND_JS_") }),
	}
	for file, list := range t.Hits {
		var hits coverage.Hits
		for number := range strings.SplitSeq(list, ",") {
			switch line, err := strconv.Atoi(number); {
			case err != nil:
			case line > 0:
				hits.Lines = append(hits.Lines, line)
			case line < 0:
				hits.Entered = append(hits.Entered, -line)
			default:
				converted.Probes = append(converted.Probes, r.rivals(file)...)
			}
		}
		converted.Hits[file] = hits
	}
	for _, file := range slices.Concat(t.Whole, t.Data) {
		converted.Probes = append(converted.Probes, r.rivals(file)...)
	}
	for _, file := range t.Whole {
		lines := r.allLines(file)
		converted.Hits[file] = coverage.Hits{Lines: lines, Entered: lines}
	}
	for _, file := range t.Typed {
		hits := converted.Hits[file]
		hits.Nodes = []int{typesIndex}
		converted.Hits[file] = hits
	}
	return converted
}

func (r *run) allLines(file string) []int {
	if r.lines[file] == nil {
		content, _ := os.ReadFile(file)
		for line := range bytes.Count(content, []byte("\n")) + 1 {
			r.lines[file] = append(r.lines[file], line+1)
		}
	}
	return slices.Clip(r.lines[file])
}

// rivals returns the files that would be loaded in place of this one, if they existed.
func (r *run) rivals(file string) []string {
	var files []string
	for _, order := range r.project.Detail.(suite).extensions {
		for rank, extension := range order {
			stem, has := strings.CutSuffix(file, extension)
			if !has {
				continue
			}
			for _, other := range order[:rank] {
				files = append(files, stem+other)
			}
			if filepath.Base(stem) != "index" {
				continue
			}
			for _, other := range order {
				files = append(files, filepath.Dir(file)+other)
			}
		}
	}
	return files
}
