package review

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// All returns the hunks that a verdict on "all" of them means, in a review that has reached the given round.
func All(marks []Mark, verdict ext.Verdict, round int) []Mark {
	without := func(leave func(Mark) bool) []Mark { return slices.DeleteFunc(slices.Clone(marks), leave) }
	switch verdict {
	case ext.VerdictRejected:
		return without(func(m Mark) bool { return m.Yours || m.Verdict == ext.VerdictAccepted && m.Round < round })
	case ext.VerdictAccepted:
		// "Reject this one, accept the rest" must not bring that one back.
		if live := without(func(m Mark) bool { return m.Verdict == ext.VerdictRejected }); len(live) > 0 {
			return live
		}
	}
	return marks
}
