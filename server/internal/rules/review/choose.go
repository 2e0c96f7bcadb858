package review

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// All returns the hunks that a verdict on "all" of them means.
func All(marks []Mark, verdict ext.Verdict) []Mark {
	without := func(leave func(Mark) bool) []Mark { return slices.DeleteFunc(slices.Clone(marks), leave) }
	switch verdict {
	case ext.VerdictRejected:
		return without(func(m Mark) bool { return m.Yours })
	case ext.VerdictAccepted:
		// "Reject this one, accept the rest" must not bring that one back.
		if live := without(func(m Mark) bool { return m.Verdict == ext.VerdictRejected }); len(live) > 0 {
			return live
		}
	}
	return marks
}

// BackToBase has rejected hunks leave the base's lines, in place of those that were accepted before the hunks rewrote
// them. Lines that are not the agent's stay.
func (f File) BackToBase(hunks map[int]ext.Verdict) File {
	f.spans, f.anchor, f.current = slices.Clone(f.spans), nil, nil
	for i := range f.spans {
		if s := &f.spans[i]; hunks[s.ID] == ext.VerdictRejected && !s.Shared && !s.Edited {
			s.Prior = s.Base
		}
	}
	return f
}
