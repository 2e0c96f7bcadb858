// Package review holds the rules of a review: whose lines are whose, what each verdict leaves in a file, and how two
// edits merge. It works on exact bytes and does no I/O.
package review

import (
	"cmp"
	"slices"
	"strings"
)

// Content is all that a path holds. The zero value is an absent file.
type Content struct {
	Mode Mode
	// Data is the file's bytes, or a link's target.
	Data string
}

// Mode is a file's kind, as git spells it.
type Mode string

// The modes of a file.
const (
	Absent     Mode = ""
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
)

// IsText reports whether c is a file that divides into lines.
func (c Content) IsText() bool {
	return c.Mode != Absent && c.Mode != Link && !strings.Contains(c.Data, "\x00")
}

// A file is edited as a list of lines. Its mode is one more line, at the top, and data that is not text is a single
// line, so that the same rules serve every kind of change. No line of text holds a NUL.
const (
	modeMark   = "\x00m"
	opaqueMark = "\x00o"
)

func (c Content) lines() []string {
	switch {
	case c.Mode == Absent:
		return nil
	case !c.IsText():
		return []string{modeMark + string(c.Mode), opaqueMark + c.Data}
	}
	lines := append(make([]string, 0, strings.Count(c.Data, "\n")+2), modeMark+string(c.Mode))
	return slices.AppendSeq(lines, strings.Lines(c.Data))
}

func join(lines []string) Content {
	var mode Mode
	var data strings.Builder
	size, open := 0, false
	for _, line := range lines {
		size += len(line)
	}
	data.Grow(size)
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, modeMark); ok {
			mode = Mode(rest)
			continue
		}
		// What was the last line, without an end, can come to stand before lines that someone else added.
		if open {
			data.WriteString(lineEnd(line))
		}
		open = !strings.HasSuffix(line, "\n")
		data.WriteString(strings.TrimPrefix(line, opaqueMark))
	}
	if data.Len() > 0 {
		mode = cmp.Or(mode, Regular)
	}
	return Content{mode, data.String()}
}

func lineEnd(like string) string {
	if strings.HasSuffix(like, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func hasMode(lines []string) bool { return len(lines) > 0 && strings.HasPrefix(lines[0], modeMark) }

// text leaves out the lines that stand for a mode or for opaque data.
func text(lines []string) []string {
	for len(lines) > 0 && lines[0][0] == 0 {
		lines = lines[1:]
	}
	return lines
}
