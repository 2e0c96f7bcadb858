package cli

import (
	"fmt"
	"io"
	"strings"

	ext "lanehand/protocol-ext"
)

// evidenceLooks has a mark for each state, since a table or a pipe has no colour.
var evidenceLooks = map[ext.EvidenceState]struct {
	mark  string
	style style
}{
	ext.EvidencePassed:     {"✓ ", green},
	ext.EvidenceFailed:     {"✗ ", red},
	ext.EvidenceIncomplete: {"… ", yellow},
	ext.EvidenceOutOfDate:  {"↻ ", yellow},
	ext.EvidenceNone:       {"", faint},
}

func markedTests(state ext.EvidenceState, text string) string {
	if text == "" {
		return ""
	}
	return evidenceLooks[state].mark + text
}

// printEvidence writes a review's result, if it has one.
func printEvidence(out io.Writer, tests *ext.Evidence) {
	if tests == nil {
		return
	}
	fmt.Fprintln(out, evidenceLooks[tests.State].style.paint(markedTests(tests.State, "Tests: "+tests.Text)))
	if tests.UntestedLines > 0 {
		fmt.Fprintln(out, yellow.paint("! "+count(tests.UntestedLines, "new line")+" that no passing test runs"))
	}
}

// printChecks writes the result, and then all else that Lanehand has found.
func printChecks(out io.Writer, review ext.Review) {
	printEvidence(out, review.Tests)
	for _, check := range review.Checks {
		if review.Tests != nil {
			check = strings.TrimLeft(strings.TrimPrefix(check, "Tests: "+review.Tests.Text), "\n")
		}
		if check != "" {
			fmt.Fprint(out, indent(yellow.paint(check)))
		}
	}
}

func printTested(out io.Writer, hunk ext.Hunk) {
	if hunk.Tested == "" {
		return
	}
	look := faint
	if len(hunk.Untested) > 0 {
		look = yellow
	}
	fmt.Fprintln(out, look.paint(hunk.Tested))
}
