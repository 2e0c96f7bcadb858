package lsp

import (
	"regexp"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// Every place between two characters is found again from its position, and no position leads anywhere else.
func FuzzPositions(f *testing.F) {
	f.Add("a😀\r\né\rb\n", uint32(0), uint32(2))
	lineEnds := regexp.MustCompile(`\r\n|\r|\n`)
	f.Fuzz(func(t *testing.T, text string, line, character uint32) {
		if !utf8.ValidString(text) || len(text) > 200 {
			return
		}
		for encoding, width := range map[protocol.PositionEncodingKind]func(string) int{
			protocol.PositionEncodingKindUTF8:  func(s string) int { return len(s) },
			protocol.PositionEncodingKindUTF16: func(s string) int { return len(utf16.Encode([]rune(s))) },
		} {
			d, places := &documents{encoding: encoding}, map[int]bool{}
			for at := range text + "." {
				if at > 0 && at < len(text) && text[at-1:at+1] == "\r\n" {
					continue
				}
				lines := lineEnds.Split(text[:at], -1)
				position := protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(width(lines[len(lines)-1]))}
				if places[at] = true; d.offset(text, position) != at {
					t.Fatalf("%s: %v is at %d, not %d", encoding, position, d.offset(text, position), at)
				}
			}
			if got := d.offset(text, protocol.Position{Line: line, Character: character}); !places[got] {
				t.Fatalf("%s: %d is within a character or a line end", encoding, got)
			}
		}
	})
}
