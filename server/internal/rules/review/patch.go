package review

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// patch changes the lines on disk from was to now, in one pass.
func (f File) patch(by Author, was, now []string) File {
	rest, at := newCursor(f.spans, was), 0
	var spans []span
	for _, e := range diff(was, now) {
		spans = append(spans, rest.take(e.start-at)...)
		at = e.end
		covered := rest.takeEmpty(e)
		if covered == nil {
			spans = append(spans, rest.skipEmpty()...)
			covered = rest.take(e.end - e.start)
		}
		spans = append(spans, rewrite(by, covered, e.lines)...)
	}
	f.spans = nil
	for _, s := range gather(append(spans, rest...)) {
		if s.fresh {
			f.spans = append(f.spans, s.resolve()...)
		} else {
			f.spans = append(f.spans, s)
		}
	}
	f.spans = mergeRuns(f.spans, func(a, b *span) bool { return !a.isHunk() && !b.isHunk() })
	return f
}

// rewrite returns what takes the place of the covered spans when the author replaces their lines.
func rewrite(by Author, covered []span, lines []string) []span {
	if by != Agent && len(covered) == 1 && covered[0].flip(lines) {
		return covered
	}
	if by == Other && !slices.ContainsFunc(covered, func(s span) bool { return !slices.Equal(s.Base, s.current()) }) {
		return []span{common(lines)}
	}
	if by == Other && len(lines) == 0 {
		// A deletion brings no lines of its own, so there is nothing to dispute.
		var hunks []span
		for _, s := range covered {
			if s = s.dissolved(); s.isHunk() {
				s.Head, s.ID, s.fresh = nil, 0, true
				hunks = append(hunks, s)
			}
		}
		return hunks
	}
	made := span{Head: lines, Mark: markOf(by), fresh: true}
	for _, s := range covered {
		made.Base = append(made.Base, s.Base...)
		made.Shared = made.Shared || s.Shared || s.Conflict && by != Other
		made.tied, made.Edited = made.tied || s.tied, made.Edited || s.Edited || s.Yours
		if by == Other {
			made.Prior, made.Own = append(made.Prior, s.Prior...), append(made.Own, s.own()...)
		} else {
			made.Prior = append(made.Prior, s.settled()...)
		}
	}
	return []span{made}
}

// flip recognises a hunk that was taken back by hand, or that has returned from that.
func (s *span) flip(lines []string) bool {
	switch {
	case s.ID == 0 || s.Conflict:
		return false
	case s.Gone && slices.Equal(lines, s.Head):
		s.Verdict, s.Gone = ext.VerdictPending, false
	case s.Verdict != ext.VerdictRejected && slices.Equal(lines, s.Prior):
		s.Verdict, s.Gone = ext.VerdictRejected, true
	default:
		return false
	}
	return true
}

// gather joins each new hunk with the neighbours that cannot be judged apart from it.
func gather(spans []span) []span {
	open := func(s *span) bool { return s.Verdict == ext.VerdictPending && !s.Conflict }
	claims := func(s *span) bool { return s.fresh && (s.Conflict || s.Yours) }
	spans = mergeRuns(spans, func(a, b *span) bool { return open(a) && open(b) && (a.fresh || b.fresh) })
	return mergeRuns(spans, func(a, b *span) bool {
		return claims(a) && (b.tied || b.Conflict && a.Conflict) || claims(b) && (a.tied || a.Conflict && b.Conflict)
	})
}

// mergeRuns joins neighbours, looking back again after each join.
func mergeRuns(spans []span, belong func(a, b *span) bool) (merged []span) {
	owned := -1
	for _, s := range spans {
		merged = append(merged, s)
		for n := len(merged); n > 1 && belong(&merged[n-2], &merged[n-1]); n-- {
			// Lines are shared with other versions of the file, so a span is copied before it first grows.
			if a := &merged[n-2]; owned != n-2 {
				a.Base, a.Prior, a.Head, a.Own = slices.Clip(a.Base), slices.Clip(a.Prior), slices.Clip(a.Head), slices.Clip(a.own())
			}
			merged[n-2].absorb(&merged[n-1])
			merged, owned = merged[:n-1], n-2
		}
	}
	return merged
}

func (s *span) absorb(next *span) {
	s.Own = append(s.Own, next.own()...)
	s.Base, s.Prior, s.Head = append(s.Base, next.Base...), append(s.Prior, next.Prior...), append(s.Head, next.Head...)
	s.Shared, s.Edited, s.tied = s.Shared || next.Shared, s.Edited || next.Edited, s.tied || next.tied
	if !s.isHunk() {
		return
	}
	if next.fresh && (next.Conflict || next.Yours) {
		s.Mark = next.Mark
	}
	s.ID, s.Round, s.fresh = 0, 0, true
}

// resolve reduces a new hunk to what really differs, which may be several hunks or none.
func (s span) resolve() []span {
	if s.Conflict && slices.Equal(s.Head, s.Own) {
		s.Conflict = false
	}
	switch {
	case s.Conflict && slices.Equal(s.Head, s.Base):
		return []span{common(s.Head)}
	case s.Conflict:
		return []span{s}
	case slices.Equal(s.Prior, s.Head):
		s.Verdict = ext.VerdictRejected
		return []span{s.dissolved()}
	case s.indivisible() || !slices.Equal(s.Base, s.Prior):
		return []span{s}
	}
	var spans []span
	at := 0
	for _, e := range diff(s.Prior, s.Head) {
		if at < e.start {
			spans = append(spans, common(s.Prior[at:e.start]))
		}
		old := s.Prior[e.start:e.end]
		spans, at = append(spans, span{Base: old, Prior: old, Head: e.lines, Mark: s.Mark}), e.end
	}
	if at < len(s.Prior) {
		spans = append(spans, common(s.Prior[at:]))
	}
	return spans
}

// dissolved forgets a rejected hunk's proposal. What is left is common lines, or the earlier hunk that it rewrote.
func (s span) dissolved() span {
	switch {
	case s.Verdict != ext.VerdictRejected:
		return s
	case slices.Equal(s.Base, s.Prior):
		return common(s.Prior)
	case s.Shared:
		return span{Base: s.Base, Prior: s.Base, Head: s.Prior, Own: s.Base, Mark: markOf(Other)}
	}
	return span{Base: s.Base, Prior: s.Base, Head: s.Prior, Mark: Mark{Verdict: ext.VerdictAccepted, Round: 1, Yours: s.Edited}}
}
