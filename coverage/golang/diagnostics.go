package golang

import (
	"path/filepath"
	"regexp"
	"strings"

	"lanehand/coverage"
)

// placed starts a diagnostic of the compiler, vet or the go command. Lines that continue one are indented.
var placed = regexp.MustCompile(`^(?:vet: )?(\S.*?\.(?:go|mod|work)):(\d+)(?::\d+)?: `)

// diagnostics splits the output of a build that ran in dir. If nothing in it has a place, all of it is about subject.
func diagnostics(dir, subject, output string) []coverage.Failure {
	var faults []coverage.Failure
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		match := placed.FindStringSubmatch(line)
		switch {
		case match != nil:
			file := match[1]
			if !filepath.IsAbs(file) {
				file = filepath.Join(dir, file)
			}
			faults = append(faults, coverage.Failure{File: file, Line: number(match[2]), Message: line[len(match[0]):]})
		case len(faults) > 0 && strings.HasPrefix(line, "\t"):
			faults[len(faults)-1].Message += "\n" + line
		}
	}
	if message := firstLines(output); len(faults) == 0 && message != "" {
		return []coverage.Failure{{File: subject, Message: message, Output: output}}
	}
	return faults
}
