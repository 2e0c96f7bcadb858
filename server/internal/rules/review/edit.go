package review

import (
	"cmp"
	"slices"

	ext "lanehand/protocol-ext"
)

// Author is who changed a file.
type Author int

const (
	// Agent is the one whose work is under review. Its edits become pending hunks.
	Agent Author = iota
	// Reviewer is the user, within the review. Their edits become accepted hunks.
	Reviewer
	// Other is anyone else. Their edits fold into the base, unless they rewrite a hunk's lines, which is a conflict.
	Other
)

// Edit records that the author changed the file to now. Hunks that the change does not touch keep id and verdict.
func (f File) Edit(by Author, now Content, ids *Counter) File {
	was := f.Current()
	if was == now {
		return f
	}
	// Others' edits are counted from where the first of them began, so that a state that we only glimpsed, such as a
	// file emptied on its way to being rewritten, leaves no trace.
	seen, anchor := f, (*File)(nil)
	if by == Other {
		anchor = cmp.Or(f.anchor, &seen)
		f, was = *anchor, anchor.Current()
	}
	if was == now {
		return f
	}
	next, done := File{}, false
	if by != Agent {
		next, done = f.flipped(now)
	}
	switch {
	case done:
	case f.indivisible() || !was.IsText() || !now.IsText() || f.created && now.Data == "":
		next = f.replace(by, now)
	default:
		next = f.patch(by, was.lines(), now.lines())
	}
	next.last, next.lastRound = f.last, f.lastRound
	if by == Agent && f.lastRound != ids.Round && ids.Round > 1 {
		next.last, next.lastRound = was, ids.Round
	} else if by != Agent && f.lastRound > 0 {
		next.last, _ = Merge(was, f.last, now)
	}
	next.known = [2]Content{f.known[0], now}
	next.anchor, next.current = anchor, new(next.render((*span).current))
	next.number(seen, ids)
	return next
}

// flipped recognises all hunks going at once, or coming back, as with a stash and its pop.
func (f File) flipped(now Content) (File, bool) {
	gone := f.remark(func(m *Mark) {
		if m.Verdict != ext.VerdictRejected && !m.Conflict {
			m.Verdict, m.Gone = ext.VerdictRejected, true
		}
	})
	if gone.Current() == now {
		return gone, true
	}
	back := f.remark(func(m *Mark) {
		if m.Gone {
			m.Verdict, m.Gone = ext.VerdictPending, false
		}
	})
	return back, back.Current() == now
}

// indivisible reports whether a side is absent or not text, so that the change has no lines to tell apart.
func (f File) indivisible() bool {
	return slices.ContainsFunc(f.spans, func(s span) bool { return s.indivisible() })
}

func (s *span) indivisible() bool {
	return hasMode(s.Base) != hasMode(s.Head) || hasMode(s.Prior) != hasMode(s.Head) ||
		hasOpaque(s.Base) || hasOpaque(s.Prior) || hasOpaque(s.Head)
}

func hasOpaque(lines []string) bool { return len(lines)-len(text(lines)) > 1 }

// replace is an edit of the file as a whole.
func (f File) replace(by Author, now Content) File {
	if by == Other && !f.Live() {
		return Track(now)
	}
	base, settled := f.Base(), f.render((*span).settled)
	whole := span{Base: base.lines(), Prior: settled.lines(), Head: now.lines(), Shared: f.HoldsOthersLines(), Mark: markOf(by)}
	if by == Other {
		whole.Prior = f.render(func(s *span) []string { return s.Prior }).lines()
		whole.Own = f.render((*span).own).lines()
		whole.Shared = slices.ContainsFunc(f.spans, func(s span) bool { return s.Shared })
	}
	if base.Mode == Absent && settled.Mode == Absent && now.IsText() && now.Data != "" && by != Other {
		mode := common(whole.Head[:1])
		whole.Head = whole.Head[1:]
		return File{spans: []span{mode, whole}, created: true}
	}
	return File{spans: whole.resolve()}
}

// markOf is that of a hunk that the author has just made.
func markOf(by Author) Mark {
	if by == Reviewer {
		return Mark{Verdict: ext.VerdictAccepted, Yours: true}
	}
	return Mark{Verdict: ext.VerdictPending, Conflict: by == Other}
}

// number gives new hunks their ids. One that merely came back, as after an undo, gets the id that it had.
func (f File) number(old File, ids *Counter) {
	kept := map[int]bool{}
	for _, mark := range f.Marks() {
		kept[mark.ID] = true
	}
	key := func(s *span) [3]Content { return [3]Content{join(s.Base), join(s.Prior), join(s.Head)} }
	lost := map[[3]Content]Mark{}
	for i := range old.spans {
		if s := &old.spans[i]; s.isHunk() && !kept[s.ID] {
			lost[key(s)] = s.Mark
		}
	}
	for i := range f.spans {
		s := &f.spans[i]
		s.fresh, s.tied = false, false
		if !s.isHunk() || s.ID != 0 {
			continue
		}
		if before, ok := lost[key(s)]; ok {
			delete(lost, key(s))
			s.ID = before.ID
		} else {
			ids.Last++
			s.ID = ids.Last
		}
		if s.Round == 0 {
			s.Round = max(ids.Round, 1)
		}
	}
}

// TakeBack records that an undo changed the file to now. That is the agent's edit, but for one thing: the lines that it
// takes away are gone for good, even if they had been accepted, so that no rejection brings them back.
func (f File) TakeBack(now Content, ids *Counter) File {
	accepted := map[int]span{}
	f.spans, f.anchor = slices.Clone(f.spans), nil
	for i := range f.spans {
		if s := &f.spans[i]; s.Verdict == ext.VerdictAccepted && !s.Yours && !s.Conflict {
			accepted[s.ID] = *s
			s.Verdict = ext.VerdictPending
			if !s.Shared && !s.Edited {
				s.Prior = s.Base
			}
		}
	}
	next := f.Edit(Agent, now, ids)
	for i, s := range next.spans {
		if untouched, ok := accepted[s.ID]; ok {
			next.spans[i] = untouched
		}
	}
	return next
}
