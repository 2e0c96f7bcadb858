package ext

import "strings"

var (
	// FindingAdd reports something that a review has found.
	FindingAdd = method[Finding, Finding]("finding/add", RoleAgent)
	// FindingList lists the open findings, at the lines that they are on in the files now.
	FindingList = method[None, []Finding]("finding/list")

	// FindingsChanged says that findings have come or gone.
	FindingsChanged = event[None]("findingsChanged")
)

// Finding is a problem that an agent has found on a line.
type Finding struct {
	ID string `json:"id,omitzero"`
	// Path is absolute once the finding is stored.
	Path string `json:"path"`
	// Line counts from 1.
	Line int `json:"line"`
	// Severity is error, warning or information.
	Severity string `json:"severity"`
	Message  string `json:"message"`
	// Anchor is the text of the line, without the space around it.
	Anchor string `json:"anchor,omitzero"`
}

// LineIn finds the finding in a version of its file: on the nearest line with its text, or else where it was.
func (f Finding) LineIn(text string) int {
	best, number := 0, 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) == f.Anchor && (best == 0 || max(number-f.Line, f.Line-number) < max(best-f.Line, f.Line-best)) {
			best = number
		}
	}
	if best == 0 {
		return max(1, min(f.Line, number))
	}
	return best
}
