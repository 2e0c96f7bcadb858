package review

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	ext "lanehand/protocol-ext"
)

var hunkNumbers = regexp.MustCompile(`(?m)^@@ .*$`)

// Preview shows an edit that an agent describes, often by a fragment, at its place in a file. The edit may have been made already.
func Preview(file, old, replacement string) (shown ext.FileDiff) {
	unify := strings.NewReplacer("\r\n", "\n").Replace
	before, after, placed := place(unify(file), unify(old), unify(replacement))
	was, now := wholeLines(before), wholeLines(after)
	var edits []udiff.Edit
	line, offset := 0, 0
	offsetOf := func(wanted int) int {
		for ; line < wanted; line++ {
			offset += len(was[line])
		}
		return offset
	}
	for _, e := range diff(was, now) {
		edits = append(edits, udiff.Edit{Start: offsetOf(e.start), End: offsetOf(e.end), New: strings.Join(e.lines, "")})
		shown.Added += len(e.lines)
		shown.Removed += e.end - e.start
	}
	patch, _ := udiff.ToUnified("old", "new", strings.Join(was, ""), edits, udiff.DefaultContextLines)
	shown.Patch = strings.TrimPrefix(patch, "--- old\n+++ new\n")
	if !placed {
		shown.Patch = strings.TrimPrefix(hunkNumbers.ReplaceAllString(shown.Patch, "@@"), "@@\n")
	}
	return shown
}

// place returns the whole file before and after an edit, or else the fragments.
func place(file, old, replacement string) (before, after string, placed bool) {
	made := strings.Count(file, replacement) == 1 && replacement != ""
	switch {
	case old == "" && made && file == replacement:
		return "", file, true
	case old == "":
		return file, replacement, true
	case made && (strings.Contains(replacement, old) || !strings.Contains(file, old)):
		return strings.Replace(file, replacement, old, 1), file, true
	case strings.Count(file, old) == 1:
		return file, strings.Replace(file, old, replacement, 1), true
	}
	return old, replacement, false
}

// wholeLines ends the last line too, since the end of a fragment is not that of its file.
func wholeLines(text string) []string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return slices.Collect(strings.Lines(text))
}
