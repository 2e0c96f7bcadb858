package review

import "slices"

// Merge joins two edits of base. Edits to neighbouring lines merge. Where they overlap and differ, clean is false and
// the result has the winner's lines.
func Merge(base, winner, other Content) (merged Content, clean bool) {
	switch {
	case other == base || other == winner:
		return winner, true
	case winner == base:
		return other, true
	case !base.IsText() || !winner.IsText() || !other.IsText():
		return winner, false
	}
	lines := base.lines()
	sides := [2][]edit{diff(lines, winner.lines()), diff(lines, other.lines())}
	var edits []edit
	clean = true
	for len(sides[0])+len(sides[1]) > 0 {
		region, taken := nextRegion(&sides)
		won, lost := apply(lines, region.start, region.end, taken[0]), apply(lines, region.start, region.end, taken[1])
		region.lines = won
		if len(taken[0]) == 0 {
			region.lines = lost
		} else if len(taken[1]) > 0 && !slices.Equal(won, lost) {
			clean = false
		}
		edits = append(edits, region)
	}
	return join(apply(lines, 0, len(lines), edits)), clean
}

// Reached returns from with those of its edits towards ours that to has made as well, or has written over.
// sure is false if it has written over any.
func Reached(from, ours, to Content) (reached Content, sure bool) {
	switch {
	case ours == from || to == from || to.Mode == Absent:
		return from, true
	case ours == to || !from.IsText() || !ours.IsText() || !to.IsText():
		return ours, ours == to
	}
	lines := from.lines()
	sides := [2][]edit{diff(lines, ours.lines()), diff(lines, to.lines())}
	var edits []edit
	sure = true
	for len(sides[0])+len(sides[1]) > 0 {
		if region, taken := nextRegion(&sides); len(taken[1]) > 0 {
			theirs := apply(lines, region.start, region.end, taken[1])
			for _, e := range taken[0] {
				edits, sure = append(edits, e), sure && holds(theirs, e.lines)
			}
		}
	}
	return join(apply(lines, 0, len(lines), edits)), sure
}

// holds reports whether lines has all of part, in order.
func holds(lines, part []string) bool {
	for _, line := range lines {
		if len(part) > 0 && line == part[0] {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// nextRegion takes the first edit from sides, and all that overlap it, directly or through one another.
func nextRegion(sides *[2][]edit) (region edit, taken [2][]edit) {
	side := 0
	if a, b := sides[0], sides[1]; len(a) == 0 || len(b) > 0 && (b[0].start < a[0].start || b[0].start == a[0].start && b[0].end < a[0].end) {
		side = 1
	}
	region = sides[side][0]
	for side >= 0 {
		region.end = max(region.end, sides[side][0].end)
		taken[side], sides[side] = append(taken[side], sides[side][0]), sides[side][1:]
		side = slices.IndexFunc(sides[:], func(rest []edit) bool {
			return len(rest) > 0 && (rest[0].start < region.end || rest[0].end == region.start)
		})
	}
	return region, taken
}

// Revert takes the change from before to after out of now, which others may have edited since. Their lines stay.
// Where they have rewritten the change's own lines, those stay too, and clean is false.
func Revert(before, after, now Content) (reverted Content, clean bool) {
	var ids Counter
	return Track(before).Edit(Agent, after, &ids).Edit(Other, now, &ids).Without()
}

// Without returns the file with every hunk rejected that can be, and whether that was all of them.
func (f File) Without() (content Content, clean bool) {
	clean = true
	content = f.render(func(s *span) []string {
		if s.Conflict {
			clean = false
			return s.Head
		}
		return s.Prior
	})
	return content, clean
}
