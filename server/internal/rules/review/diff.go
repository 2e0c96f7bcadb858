package review

import (
	"bytes"
	"strconv"

	"github.com/aymanbagabas/go-udiff/lcs"
	anchored "github.com/rogpeppe/go-internal/diff"
	godiff "github.com/sourcegraph/go-diff/diff"

	ext "lanehand/protocol-ext"
)

// edit replaces the lines from start up to end.
type edit struct {
	start, end int
	lines      []string
}

// diff returns the edits that turn a into b, in order. A change of mode is an edit of its own.
func diff(a, b []string) (edits []edit) {
	skip := 0
	if hasMode(a) && hasMode(b) {
		if skip = 1; a[0] != b[0] {
			edits = append(edits, edit{0, 1, b[:1]})
		}
	}
	// Anchoring on unique lines is fast on any input. The exact search then only sees what lies between anchors.
	for _, block := range blocks(a[skip:], b[skip:]) {
		start, from, to := skip+block.start, a[skip+block.start:skip+block.end], block.lines
		if len(from) == 0 || len(to) == 0 || len(from)+len(to) == 2 {
			edits = append(edits, edit{start, start + len(from), to})
			continue
		}
		for _, d := range lcs.DiffLines(from, to) {
			edits = append(edits, edit{start + d.Start, start + d.End, to[d.ReplStart:d.ReplEnd]})
		}
	}
	return edits
}

func blocks(a, b []string) (edits []edit) {
	if (len(a) == 0) != (len(b) == 0) {
		return []edit{{0, len(a), b}}
	}
	// Lines go in as numbers, so that no byte of theirs can be taken for part of a patch.
	numbers := make(map[string]int, len(a))
	numbered := func(lines []string) (out []byte) {
		for _, line := range lines {
			if numbers[line] == 0 {
				numbers[line] = len(numbers) + 1
			}
			out = append(strconv.AppendInt(out, int64(numbers[line]), 10), '\n')
		}
		return out
	}
	patch := anchored.Diff("a", numbered(a), "b", numbered(b))
	if patch == nil {
		return nil
	}
	hunks, err := godiff.ParseHunks(patch[bytes.Index(patch, []byte("@@")):])
	if err != nil {
		panic("unreadable diff of numbered lines: " + err.Error())
	}
	for _, hunk := range hunks {
		x, y := max(int(hunk.OrigStartLine)-1, 0), max(int(hunk.NewStartLine)-1, 0)
		fromX, fromY := x, y
		flush := func() {
			if x > fromX || y > fromY {
				edits = append(edits, edit{fromX, x, b[fromY:y]})
			}
		}
		for line := range bytes.Lines(hunk.Body) {
			switch line[0] {
			case '-':
				x++
			case '+':
				y++
			default:
				flush()
				x, y = x+1, y+1
				fromX, fromY = x, y
			}
		}
		flush()
	}
	return edits
}

// apply returns base[start:end] with the edits, which lie within it.
func apply(base []string, start, end int, edits []edit) (lines []string) {
	for _, e := range edits {
		lines = append(append(lines, base[start:e.start]...), e.lines...)
		start = e.end
	}
	return append(lines, base[start:end]...)
}

// Distance counts the lines that differ between a and b.
func Distance(a, b Content) (lines int) {
	for _, e := range diff(a.lines(), b.lines()) {
		lines += e.end - e.start + len(e.lines)
	}
	return lines
}

// DiffLines returns the places at which two texts differ.
func DiffLines(a, b []string) (hunks []ext.Hunk) {
	grown := 0
	for _, e := range diff(a, b) {
		base := ext.LineSpan{Start: e.start + 1, Count: e.end - e.start}
		hunks = append(hunks, ext.Hunk{Base: base, Current: ext.LineSpan{Start: base.Start + grown, Count: len(e.lines)}})
		grown += len(e.lines) - base.Count
	}
	return hunks
}
