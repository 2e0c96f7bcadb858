// Package review holds the rules of a review: whose lines are whose, what each verdict leaves in a file, and how two
// edits merge. It works on exact bytes and does no I/O.
package review

import (
	"cmp"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Content is all that a path holds. The zero value is an absent file.
type Content struct {
	Mode Mode
	// Data is the file's bytes, or a link's target.
	Data string
}

// Version is a Content as records name it: by the key of the blob that holds its data.
type Version struct {
	Mode Mode   `json:"mode,omitzero"`
	Blob string `json:"blob,omitzero"`
}

// Beside is a change to a file that is not the repository's to commit.
type Beside struct {
	Path          string
	Outside       ext.Outside
	Before, After Content
}

// EndedLike returns a change that was made to text with LF as it would be with CRLF, if that is what a copy of the file has.
func (b Beside) EndedLike(copied Content) Beside {
	isLF := func(c Content) bool { return c.IsText() && !strings.Contains(c.Data, "\r") }
	ends := strings.Count(copied.Data, "\n")
	hasCRLF := copied.IsText() && ends > 0 && strings.Count(copied.Data, "\r\n") == ends
	if hasCRLF && isLF(b.Before) && (isLF(b.After) || b.After.Mode == Absent) {
		b.Before.Data = strings.ReplaceAll(b.Before.Data, "\n", "\r\n")
		b.After.Data = strings.ReplaceAll(b.After.Data, "\n", "\r\n")
	}
	return b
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

// join returns the content that has these lines. That is one of those known, if any has them.
func join(lines []string, known ...Content) Content {
	if at := slices.IndexFunc(known, func(c Content) bool { return c.has(lines) }); at >= 0 {
		return known[at]
	}
	// One long line, or a binary file, is not copied.
	if len(lines) == 2 && hasMode(lines) && !hasMode(lines[1:]) {
		return Content{Mode(lines[0][len(modeMark):]), strings.TrimPrefix(lines[1], opaqueMark)}
	}
	if len(lines) == 1 && len(text(lines)) == 1 {
		return Content{Regular, lines[0]}
	}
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

func (c Content) has(lines []string) bool {
	if !hasMode(lines) || lines[0][len(modeMark):] != string(c.Mode) {
		return false
	}
	data, ended := c.Data, true
	for _, line := range lines[1:] {
		var next bool
		if data, next = strings.CutPrefix(data, strings.TrimPrefix(line, opaqueMark)); !next || !ended {
			return false
		}
		ended = strings.HasSuffix(line, "\n")
	}
	return data == ""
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
