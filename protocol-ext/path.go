package ext

import (
	"strconv"
	"strings"
	"unicode"
)

// PathText is a file's name as it stands in a line of text. One that could pass for further lines, or for an order to
// the terminal, is in quotes and escaped.
func PathText(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }) {
		return strconv.Quote(path)
	}
	return path
}

// PathsText joins the PathText of several.
func PathsText(paths []string, separator string) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = PathText(path)
	}
	return strings.Join(texts, separator)
}
