package review

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	godiff "github.com/sourcegraph/go-diff/diff"

	ext "lanehand/protocol-ext"
)

const contextLines = 3

// Show describes the file for a client.
func (f File) Show() ext.ReviewFile { return f.show("") }

// show gives each patch only its first line, if there is a reason to fold them.
func (f File) show(folded string) ext.ReviewFile {
	base, proposed := f.Base(), f.Proposed()
	shown := ext.ReviewFile{Status: ext.FileModified, Exists: f.Current().Mode != Absent, Binary: opaque(base) || opaque(proposed)}
	if proposed.Mode == Absent {
		shown.Status = ext.FileDeleted
	} else if base.Mode == Absent || f.created {
		shown.Status = ext.FileAdded
	}
	shown.Notes, shown.Folded = notes(base, proposed), folded
	inBase, onDisk := 1, 1
	for i := range f.spans {
		s := &f.spans[i]
		base, current := ext.LineSpan{Start: inBase, Count: len(text(s.Base))}, ext.LineSpan{Start: onDisk, Count: len(text(s.current()))}
		inBase, onDisk = inBase+base.Count, onDisk+current.Count
		if !s.isHunk() {
			continue
		}
		if s.Verdict != ext.VerdictRejected {
			shown.Added, shown.Removed = shown.Added+current.Count, shown.Removed+base.Count
		}
		shown.Hunks = append(shown.Hunks, ext.Hunk{
			ID: HunkID(s.ID), Patch: f.patchOf(i, base.Start, current.Start, folded), Verdict: s.Verdict, Base: base, Current: current,
			Round: s.Round, Yours: s.Yours, Conflict: s.Conflict, Actions: s.actions(),
		})
	}
	return shown
}

// HunkID is how the API spells a hunk's number.
func HunkID(number int) string { return "H" + strconv.Itoa(number) }

// HunkNumber reads a HunkID in either case, or returns 0.
func HunkNumber(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(strings.ToUpper(id), "H"))
	return number
}

func opaque(c Content) bool { return c.Mode != Absent && !c.IsText() }

func (m Mark) actions() []ext.ReviewAction {
	actions := []ext.ReviewAction{ext.MayComment}
	if m.Verdict != ext.VerdictAccepted {
		actions = append(actions, ext.MayAccept)
	}
	if m.Verdict != ext.VerdictRejected && !m.Conflict {
		actions = append(actions, ext.MayReject)
	}
	if m.Verdict != ext.VerdictPending {
		actions = append(actions, ext.MayReset)
	}
	return actions
}

// patchOf prints a hunk. Its context stops at the next hunk, so that each patch shows one decision.
func (f File) patchOf(index, inBase, onDisk int, folded string) string {
	s := &f.spans[index]
	old, proposed := text(s.Prior), text(s.Head)
	if slices.Equal(old, proposed) || hasOpaque(s.Prior) || hasOpaque(s.Head) {
		return describe(join(s.Prior), join(s.Head)) + "\n"
	}
	var before, after []string
	if index > 0 && !f.spans[index-1].isHunk() {
		before = text(f.spans[index-1].Head)
		before = before[max(len(before)-contextLines, 0):]
	}
	if index+1 < len(f.spans) && !f.spans[index+1].isHunk() {
		after = f.spans[index+1].Head
		after = after[:min(len(after), contextLines)]
	}
	var body bytes.Buffer
	for i, lines := range [][]string{before, old, proposed, after} {
		if folded != "" {
			break
		}
		for _, line := range lines {
			body.WriteString(" -+ "[i:i+1] + line)
			if !strings.HasSuffix(line, "\n") {
				body.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	hunk := godiff.Hunk{Body: body.Bytes()}
	hunk.OrigStartLine, hunk.OrigLines = header(inBase-len(before), len(before)+len(old)+len(after))
	hunk.NewStartLine, hunk.NewLines = header(onDisk-len(before), len(before)+len(proposed)+len(after))
	printed, _ := godiff.PrintHunks([]*godiff.Hunk{&hunk}) // It writes to memory.
	return string(printed)
}

func header(start, count int) (int32, int32) {
	if count == 0 {
		start--
	}
	return int32(start), int32(count)
}

// LineOf returns the first line on disk of a hunk, or 0 if the file has no such hunk.
func (f File) LineOf(hunk int) int {
	line := 1
	for i := range f.spans {
		s := &f.spans[i]
		if s.isHunk() && s.ID == hunk {
			return line
		}
		line += len(text(s.current()))
	}
	return 0
}
