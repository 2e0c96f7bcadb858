package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	ext "lanehand/protocol-ext"
)

// BOM is the mark that some UTF-8 files begin with, and that editors hide.
const BOM = "\ufeff"

// notes name the differences that a diff of lines hides.
func notes(from, to Content) (notes []string) {
	if opaque(from) || opaque(to) || from.Mode != to.Mode && from.Data == to.Data {
		notes = append(notes, describe(from, to))
	} else if from.Mode != to.Mode && from.Mode != Absent && to.Mode != Absent || to.Mode == Executable && from.Mode == Absent {
		notes = append(notes, describeMode(to.Mode))
	}
	if from.Data == "" || to.Data == "" || from.Mode == Link || to.Mode == Link {
		return notes
	}
	if a, b := encoding(from), encoding(to); a != b {
		notes = append(notes, fmt.Sprintf("encoding: %s to %s", a, b))
	}
	if a, b := lineEnds(from.Data), lineEnds(to.Data); a != b && a != "" && b != "" && from.IsText() && to.IsText() {
		notes = append(notes, fmt.Sprintf("line ends: %s to %s", a, b))
	}
	return notes
}

// describe puts a change that has no lines into words.
func describe(from, to Content) string {
	switch {
	case from.Mode == Absent:
		return "added: " + kind(to)
	case to.Mode == Absent:
		return "deleted: " + kind(from)
	case from.Data == to.Data && from.Mode != Link && to.Mode != Link:
		return describeMode(to.Mode)
	}
	return "was " + kind(from) + "; now " + kind(to)
}

func describeMode(mode Mode) string {
	if mode == Executable {
		return "mode: now executable (100755)"
	}
	return "mode: no longer executable (100644)"
}

func kind(c Content) string {
	switch {
	case c.Mode == Link:
		return "a symbolic link to " + ext.PathText(c.Data)
	case c.Data == "":
		return "an empty file"
	case c.IsText():
		return fmt.Sprintf("a text file of %d bytes", len(c.Data))
	}
	return fmt.Sprintf("a binary file of %d bytes", len(c.Data))
}

func encoding(c Content) string {
	switch {
	case strings.HasPrefix(c.Data, "\xff\xfe") || strings.HasPrefix(c.Data, "\xfe\xff"):
		return "UTF-16"
	case !c.IsText():
		return "binary"
	case !utf8.ValidString(c.Data):
		return "not UTF-8"
	case strings.HasPrefix(c.Data, BOM):
		return "UTF-8 with BOM"
	}
	return "UTF-8"
}

func lineEnds(data string) string {
	crlf := strings.Count(data, "\r\n")
	var kinds []string
	for i, count := range []int{strings.Count(data, "\n") - crlf, crlf, strings.Count(data, "\r") - crlf} {
		if count > 0 {
			kinds = append(kinds, []string{"LF", "CRLF", "CR"}[i])
		}
	}
	return strings.Join(kinds, " and ")
}
