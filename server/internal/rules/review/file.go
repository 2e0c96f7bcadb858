package review

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// File is one path under review: runs of lines that no one disputes, with hunks between them. What is on disk, what the
// base is and what a commit holds are all read from it. It is a value; changing it returns another.
type File struct {
	spans []span
	// created marks a text file that the agent made. It exists only while it has lines.
	created bool
	// last is the file as it was before the round lastRound.
	last      Content
	lastRound int
	// anchor is the file before the latest unbroken run of edits by others. It is not stored.
	anchor *File
	// current, if set, is what Current returns. Every verdict compares it with the disk.
	current *Content
	// known are contents that the file was made from. A side that reads the same is one of these, and no copy.
	known [2]Content
}

// span is a hunk or, with no verdict, common lines.
type span struct {
	// Base is the lines without the review, Prior what a rejection leaves, and Head what was proposed.
	// Prior differs from Base where a hunk rewrites lines that were accepted before.
	Base, Prior, Head []string
	// Own is what Head was before someone else changed it, in a conflict.
	Own []string
	// Shared marks a hunk whose Prior holds someone else's lines, and Edited one whose Prior holds the reviewer's.
	Shared, Edited bool
	Mark
	// Only within an edit: fresh is made by it, and tied is a piece of a hunk that replaces lines.
	fresh, tied bool
}

// Mark is what is known about a hunk, apart from its lines.
type Mark struct {
	ID      int
	Round   int
	Verdict ext.Verdict
	// Gone marks a hunk that counts as rejected because its lines were taken back by other means, such as a stash.
	Gone bool
	// Yours marks the reviewer's edit, and Conflict someone else's edit to the agent's lines.
	Yours, Conflict bool
}

// Counter numbers the hunks of one review.
type Counter struct {
	Last  int `json:"last"`
	Round int `json:"round"`
}

// Track starts a file with no hunks.
func Track(content Content) File {
	return File{spans: []span{common(content.lines())}, current: &content, known: [2]Content{content}}
}

func common(lines []string) span { return span{Base: lines, Prior: lines, Head: lines} }

// Current is the file as the verdicts leave it, and so what is on disk.
func (f File) Current() Content {
	if f.current != nil {
		return *f.current
	}
	return f.render((*span).current)
}

// Base is the file without any of its hunks.
func (f File) Base() Content { return f.render(func(s *span) []string { return s.Base }) }

// Proposed is the file with all of its hunks.
func (f File) Proposed() Content { return f.render(func(s *span) []string { return s.Head }) }

// Before returns the file as it was before a round, which is the latest.
func (f File) Before(round int) Content {
	if f.lastRound == round {
		return f.last
	}
	return f.Current()
}

// Created returns a new file without the lines that others added to it, or false if the file is not new.
func (f File) Created() (Content, bool) {
	if !f.created {
		return f.Current(), f.Base().Mode == Absent
	}
	return f.render(func(s *span) []string {
		if s.isHunk() {
			return s.current()
		}
		return s.Head[:len(s.Head)-len(text(s.Head))]
	}), true
}

// Marks lists the hunks in order.
func (f File) Marks() []Mark {
	marks := make([]Mark, 0, len(f.spans)/2+1)
	for i := range f.spans {
		if s := &f.spans[i]; s.isHunk() {
			marks = append(marks, s.Mark)
		}
	}
	return marks
}

// HasHunks is false once all that was proposed has become common lines, or has gone.
func (f File) HasHunks() bool {
	return slices.ContainsFunc(f.spans, func(s span) bool { return s.isHunk() })
}

// Live reports whether any of the review's lines are in the file.
func (f File) Live() bool {
	return slices.ContainsFunc(f.spans, func(s span) bool { return s.isHunk() && !slices.Equal(s.Base, s.current()) })
}

// HoldsOthersLines reports whether a commit would hold someone else's lines that the user has not accepted.
func (f File) HoldsOthersLines() bool {
	return slices.ContainsFunc(f.spans, func(s span) bool { return (s.Conflict || s.Shared) && s.Verdict != ext.VerdictAccepted })
}

// Judge gives hunks their verdicts, by id. A conflict is never rejected.
func (f File) Judge(verdicts map[int]ext.Verdict) File {
	moved := false
	next := f.remark(func(m *Mark) {
		if verdict := verdicts[m.ID]; verdict != "" && (!m.Conflict || verdict != ext.VerdictRejected) {
			moved = moved || (m.Verdict == ext.VerdictRejected) != (verdict == ext.VerdictRejected)
			m.Verdict, m.Gone = verdict, false
		}
	})
	if next.current = f.current; moved {
		next.current = new(next.render((*span).current))
	}
	return next
}

func (f File) remark(change func(*Mark)) File {
	f.spans, f.anchor, f.current = slices.Clone(f.spans), nil, nil
	for i := range f.spans {
		if s := &f.spans[i]; s.isHunk() {
			change(&s.Mark)
		}
	}
	return f
}

func (f File) lines(side func(*span) []string) []string {
	count := 0
	for i := range f.spans {
		count += len(side(&f.spans[i]))
	}
	lines := make([]string, 0, count)
	for i := range f.spans {
		lines = append(lines, side(&f.spans[i])...)
	}
	return lines
}

func (f File) render(side func(*span) []string) Content {
	content := join(f.lines(side), f.known[:]...)
	if f.created && content.Data == "" {
		return Content{}
	}
	return content
}

func (s *span) isHunk() bool { return s.Verdict != "" }

func (s *span) current() []string {
	if s.Verdict == ext.VerdictRejected {
		return s.Prior
	}
	return s.Head
}

// settled is what rejecting a later edit of these lines goes back to.
func (s *span) settled() []string {
	if s.Verdict == ext.VerdictAccepted || s.Conflict {
		return s.Head
	}
	return s.Prior
}

func (s *span) own() []string {
	if s.Conflict {
		return s.Own
	}
	return s.current()
}
