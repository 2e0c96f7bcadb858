package review

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// cursor is the spans that an edit has not reached yet.
type cursor []span

// newCursor copies spans, with their lines as they are on disk, where join may have had to end one.
func newCursor(spans []span, onDisk []string) cursor {
	c := slices.Clone(spans)
	for i := range c {
		s := &c[i]
		lines := onDisk[:len(s.current())]
		switch onDisk = onDisk[len(lines):]; {
		case slices.Equal(lines, s.current()):
		case !s.isHunk():
			*s = common(lines)
		case s.Verdict == ext.VerdictRejected:
			if slices.Equal(s.Base, s.Prior) {
				s.Base = lines
			}
			s.Prior = lines
		default:
			s.Head = lines
		}
	}
	return c
}

// take returns the spans that hold the next n lines on disk, cutting the last one if need be.
func (c *cursor) take(n int) (taken []span) {
	for n > 0 {
		s := (*c)[0]
		if len(s.current()) > n {
			s, (*c)[0] = s.cut(n)
		} else {
			*c = (*c)[1:]
		}
		taken, n = append(taken, s), n-len(s.current())
	}
	return taken
}

// skipEmpty returns the next spans that have no lines on disk.
func (c *cursor) skipEmpty() (empty []span) {
	for len(*c) > 0 && len((*c)[0].current()) == 0 {
		empty, *c = append(empty, (*c)[0]), (*c)[1:]
	}
	return empty
}

// takeEmpty returns the next span if it has no lines on disk and e puts back exactly those of its other side.
func (c *cursor) takeEmpty(e edit) (taken []span) {
	if len(*c) == 0 || e.start != e.end {
		return nil
	}
	if s := &(*c)[0]; len(s.current()) == 0 && (slices.Equal(e.lines, s.Prior) || slices.Equal(e.lines, s.Head)) {
		taken, *c = []span{*s}, (*c)[1:]
	}
	return taken
}

// cut divides a span after n lines on disk. The lines that a hunk replaces stay with its first piece.
func (s span) cut(n int) (first, second span) {
	if s = s.dissolved(); !s.isHunk() {
		return common(s.Head[:n]), common(s.Head[n:])
	}
	s.ID, s.tied = 0, s.tied || len(s.Base)+len(s.Prior) > 0
	first, second = s, s
	first.Head, second.Head = s.Head[:n], s.Head[n:]
	second.Base, second.Prior, second.Own = nil, nil, nil
	return first, second
}
