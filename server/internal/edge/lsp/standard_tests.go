package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
)

// position is a line of a file under review, counted from 0.
type position struct {
	Review string  `json:"review"`
	File   uri.URI `json:"file"`
	Line   int     `json:"line"`
}

// untestedDiagnostics are warnings, one for each run of lines, so that an editor can tell them from the hunks' marks.
func (s spot) untestedDiagnostics() (diagnostics []protocol.Diagnostic) {
	for rest := s.untested; len(rest) > 0; {
		run := 1
		for run < len(rest) && rest[run] <= rest[run-1]+1 {
			run++
		}
		message := "No passing test runs this line."
		if run > 1 {
			message = fmt.Sprintf("No passing test runs these %d lines.", run)
		}
		start := protocol.Position{Line: uint32(rest[0])}
		end := protocol.Position{Line: uint32(rest[run-1]), Character: wholeLine}
		diagnostics = append(diagnostics, protocol.Diagnostic{
			Range: protocol.Range{Start: start, End: end}, Severity: protocol.DiagnosticSeverityWarning,
			Source: protocol.NewOptional(reviewSource), Message: protocol.String(message),
		})
		rest = rest[run:]
	}
	return diagnostics
}

func testSteps(review *ext.Review, from position) (steps []titledStep) {
	from.Review = review.ID
	if review.Tests != nil && review.Tests.UntestedLines > 0 {
		steps = append(steps, titledStep{"Go to the next untested change", step{Untested: &from}})
	}
	if slices.Contains(review.Actions, ext.MayCover) {
		steps = append(steps, titledStep{"Ask the agent to cover the untested lines", step{Cover: review.ID}})
	}
	if slices.Contains(review.Actions, ext.MayTest) {
		steps = append(steps, titledStep{"Run the review's tests", step{Test: review.ID}})
	}
	return steps
}

func (v *standard) test(id string) error {
	v.tell(ext.LevelInfo, "Running the review's tests…")
	tested, err := ext.ReviewTest.Call(v.ctx, v.folder, ext.ReviewQuery{ID: id})
	if err == nil && tested.Tests != nil {
		v.tellResult(tested)
	}
	return err
}

func (v *standard) cover(id string) error {
	finished, err := ext.ReviewCover.Call(v.ctx, v.folder, ext.ReviewQuery{ID: id})
	if err == nil {
		v.conclude(id, finished)
	}
	return err
}

// isNews reports whether a review that the user has seen has a new result. Nothing else here would show it.
func isNews(was, now ext.ReviewSummary) bool {
	if was.ID == "" || now.Tests == nil || now.FileCount == 0 {
		return false
	}
	state := now.Tests.State
	changed := state != cmp.Or(was.Tests, &ext.Evidence{}).State
	return changed && state != ext.EvidenceOutOfDate && state != ext.EvidenceNone
}

func (v *standard) tellResult(review ext.ReviewSummary) {
	level := ext.LevelWarning
	if review.Tests.State == ext.EvidencePassed || review.Tests.State == ext.EvidenceNone {
		level = ext.LevelInfo
	}
	v.tell(level, "Tests of "+review.ID+": "+review.Tests.Text)
}

// goToUntested names the place in a message if the editor will not go there.
func (v *standard) goToUntested(from position) error {
	next, found := v.nextUntested(from)
	if !found {
		return ext.Errorf(ext.NotFound, "no marked change has untested lines; \"Show the whole review\" has all files")
	}
	start := protocol.Position{Line: uint32(next.Line)}
	selection := &protocol.Range{Start: start, End: start}
	if !v.showDocument(protocol.ShowDocumentParams{URI: next.File, TakeFocus: new(true), Selection: selection}) {
		name, _ := filepath.Rel(v.path, next.File.FsPath())
		v.tell(ext.LevelInfo, fmt.Sprintf("The next untested change is at %s:%d.", name, next.Line+1))
	}
	return nil
}

// nextUntested finds the first untested line of the next hunk that has any, across files and round the end.
func (v *standard) nextUntested(from position) (next position, found bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, file := range slices.Sorted(maps.Keys(v.spots)) {
		for _, s := range v.spots[file] {
			if s.review.ID != from.Review || len(s.untested) == 0 {
				continue
			}
			here := position{Review: from.Review, File: file, Line: s.untested[0]}
			if file > from.File || file == from.File && s.first > from.Line {
				return here, true
			}
			if !found {
				next, found = here, true
			}
		}
	}
	return next, found
}
