// Package anchor finds a line again after its file has changed. Findings and comments both keep their places by it.
package anchor

import (
	"strings"

	ext "lanehand/protocol-ext"
)

// reach is how many lines to each side are remembered.
const reach = 4

// Around returns a line of a text, counted from 1, in the middle of its neighbours. Space around each is left out.
func Around(text string, line int) []string {
	lines := strings.Split(text, "\n")
	around := make([]string, 2*reach+1)
	for i := range around {
		if at := line - 1 - reach + i; at >= 0 && at < len(lines) {
			around[i] = strings.TrimSpace(lines[at])
		}
	}
	return around
}

// Find returns the line of a text that best fits what Around gave, and of equals the nearest to where it was.
// A line that has been retyped or removed is found by its neighbours.
func Find(text string, around []string, near int) int {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	best, bestFit := max(min(near, len(lines)), 1), 0.0
	if len(around) == 0 {
		return best
	}
	weights := weigh(lines, around)
	distance := func(line int) int { return max(line-near, near-line) }
	for at := range lines {
		fit := 0.0
		for i, want := range around {
			if there := at - len(around)/2 + i; there >= 0 && there < len(lines) && lines[there] == want {
				fit += weights[i]
			}
		}
		if fit > 0 {
			fit += likeness(lines[at], around[len(around)/2]) / 2
		}
		if fit > bestFit || fit == bestFit && distance(at+1) < distance(best) {
			best, bestFit = at+1, fit
		}
	}
	return best
}

// Finding returns the line of a finding in a version of its file.
func Finding(text string, found ext.Finding) int {
	if len(found.Around) == 0 {
		return Find(text, []string{found.Anchor}, found.Line)
	}
	return Find(text, found.Around, found.Line)
}

// weigh says how much a match of each remembered line tells: the more often a text has it, the less.
// The line itself outweighs its neighbours on one side, which something put in between may have parted from it.
func weigh(lines, around []string) []float64 {
	weights := make([]float64, len(around))
	for i, want := range around {
		times := 0
		for _, line := range lines {
			if line == want {
				times++
			}
		}
		if want != "" && times > 0 {
			weights[i] = 1 / float64(times)
		}
	}
	weights[len(around)/2] *= reach + 1
	return weights
}

// likeness is the part of a line that another still has at its start and its end, from 0 to 1.
// It tells a retyped line from one that was put in next to it.
func likeness(line, was string) float64 {
	shortest, start, end := min(len(line), len(was)), 0, 0
	for start < shortest && line[start] == was[start] {
		start++
	}
	for start+end < shortest && line[len(line)-1-end] == was[len(was)-1-end] {
		end++
	}
	return float64(start+end) / float64(max(len(was), 1))
}
