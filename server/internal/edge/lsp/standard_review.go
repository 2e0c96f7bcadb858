package lsp

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
)

const (
	reviewSource = "lanehand review"
	// maxMarkedFiles bounds the files that are marked though not open: Neovim makes a buffer for each.
	maxMarkedFiles = 200
)

// spot is where a hunk lies in the editor's text, from line first to line last, counted from 0.
type spot struct {
	review      *ext.Review
	hunk        ext.Hunk
	first, last int
	// width is that of the last line, or more.
	width int
	// untested are its lines that no passing test runs.
	untested []int
}

func (v *standard) listReviews() {
	list, err := ext.ReviewList.Call(v.ctx, v.folder, ext.None{})
	if err == nil {
		for _, review := range list.Reviews {
			v.note(review)
		}
	}
	v.refresh()
}

func (v *standard) note(review ext.ReviewSummary) {
	v.mu.Lock()
	was := v.reviews[review.ID]
	v.reviews[review.ID] = review
	if review.FileCount == 0 {
		delete(v.reviews, review.ID)
	}
	v.mu.Unlock()
	if review.FileCount == 0 || review.Busy {
		v.withdraw(func(c choice) bool { return c.id == review.ID })
	}
	if isNews(was, review) {
		v.tellResult(review)
	}
	if !reflect.DeepEqual(was, review) {
		v.refresh()
	}
}

// refresh says that files have changed on disk, and nudge that one has in the editor.
func (v *standard) refresh() {
	v.mu.Lock()
	v.stale = true
	v.mu.Unlock()
	v.nudge()
}

func (v *standard) nudge() {
	select {
	case v.nudged <- struct{}{}:
	default:
	}
}

// tend runs for as long as the folder is open.
func (v *standard) tend() {
	var reviews []*ext.Review
	follower := follower{folder: v.folder, tell: v.tell}
	for {
		select {
		case <-v.nudged:
		case <-v.ctx.Done():
			return
		}
		v.mu.Lock()
		stale, ids := v.stale, slices.Sorted(maps.Keys(v.reviews))
		v.stale = false
		v.mu.Unlock()
		if stale {
			v.awaitSaves(v.ctx)
			reviews = nil
			for _, id := range ids {
				if review, err := ext.ReviewShow.Call(v.ctx, v.folder, ext.ReviewQuery{ID: id}); err == nil && !review.Busy {
					reviews = append(reviews, &review)
				}
			}
		}
		if stale || len(reviews) > 0 || follower.behind {
			v.mark(reviews, follower.follow(stale))
		}
	}
}

// mark places the hunks, and publishes them as diagnostics.
func (v *standard) mark(reviews []*ext.Review, open map[uri.URI]copies) {
	spots := map[uri.URI][]spot{}
	for _, review := range reviews {
		for _, file := range review.Files {
			below, err := filepath.Rel(v.Visit.Dir, filepath.Join(review.Root, file.Path))
			address := uri.File(filepath.Join(v.path, below))
			texts, isOpen := open[address]
			if err == nil && filepath.IsLocal(below) && !file.Binary && (isOpen || file.Exists && len(spots) < maxMarkedFiles) {
				spots[address] = append(spots[address], placeHunks(review, file.Hunks, texts)...)
			}
		}
	}
	v.mu.Lock()
	before := v.spots
	v.spots = spots
	v.mu.Unlock()
	for address := range before {
		if spots[address] == nil {
			v.marks.set(reviewSource, address, nil)
		}
	}
	for address, now := range spots {
		if _, isOpen := open[address]; isOpen || !reflect.DeepEqual(now, before[address]) {
			diagnostics := make([]protocol.Diagnostic, len(now))
			for i, spot := range now {
				diagnostics[i] = spot.diagnostic()
				diagnostics = append(diagnostics, spot.untestedDiagnostics()...)
			}
			v.marks.set(reviewSource, address, diagnostics)
		}
	}
}

// placeHunks carries hunks from the file on disk over to the editor's text, which may have unsaved edits.
func placeHunks(review *ext.Review, hunks []ext.Hunk, texts copies) (spots []spot) {
	lines := bareLines(texts.editor)
	edits := lcs.DiffLines(bareLines(texts.disk), lines)
	move := func(line int) int {
		moved := line
		for _, edit := range edits {
			if line >= edit.End {
				moved = line + edit.ReplEnd - edit.End
			} else if line >= edit.Start {
				moved = edit.ReplStart + max(0, min(line-edit.Start, edit.ReplEnd-edit.ReplStart-1))
			}
		}
		if texts.editor != "" {
			moved = min(moved, len(lines)-1)
		}
		return max(0, moved)
	}
	for _, hunk := range hunks {
		// Where lines were only removed, the line after them is marked.
		first := hunk.Current.Start - 1
		placed := spot{review: review, hunk: hunk, first: move(first), last: move(first + max(1, hunk.Current.Count) - 1), width: 1}
		if placed.last < len(lines) {
			placed.width = len(lines[placed.last])
		}
		for _, line := range hunk.Untested {
			placed.untested = append(placed.untested, move(line-1))
		}
		spots = append(spots, placed)
	}
	return spots
}

func bareLines(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r", ""), "\n"), "\n")
}

var verdictMarks = map[ext.Verdict]struct {
	word     string
	severity protocol.DiagnosticSeverity
}{
	ext.VerdictPending:  {"To review", protocol.DiagnosticSeverityInformation},
	ext.VerdictAccepted: {"Accepted", protocol.DiagnosticSeverityHint},
	ext.VerdictRejected: {"Rejected", protocol.DiagnosticSeverityHint},
}

// diagnostic quotes the lines that the file does not show: the old ones, or after a rejection the agent's.
func (s spot) diagnostic() protocol.Diagnostic {
	look, hidden := verdictMarks[s.hunk.Verdict], "-"
	if s.hunk.Verdict == ext.VerdictRejected {
		hidden = "+"
	}
	quoted := slices.DeleteFunc(bareLines(s.hunk.Patch), func(line string) bool { return !strings.HasPrefix(line, hidden) })
	const most = 10
	if len(quoted) > most {
		quoted = append(quoted[:most], fmt.Sprintf("… and %d more", len(quoted)-most))
	}
	lines := append([]string{look.word + ": " + brief(s.review.Title)}, notesOn(s.review, s.hunk)...)
	return protocol.Diagnostic{
		Range:    protocol.Range{Start: protocol.Position{Line: uint32(s.first)}, End: protocol.Position{Line: uint32(s.last), Character: uint32(s.width)}},
		Severity: look.severity, Source: protocol.NewOptional(reviewSource),
		Message: protocol.String(strings.Join(append(lines, quoted...), "\n")),
	}
}

// notesOn says which tests run a hunk, and what a second agent has found in it.
func notesOn(review *ext.Review, hunk ext.Hunk) (notes []string) {
	if hunk.Tested != "" {
		notes = append(notes, hunk.Tested)
	}
	for _, comment := range review.Comments {
		if comment.By != "" && comment.Hunk == hunk.ID {
			notes = append(notes, comment.By+": "+comment.Text)
		}
	}
	return notes
}
