package lsp

import (
	"testing"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"
)

func TestOffsetFindsThePosition(t *testing.T) {
	words := rapid.StringOfN(rapid.SampledFrom([]rune("a\té€😀\u2028")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		var before string
		line := rapid.Uint32Range(0, 4).Draw(t, "line")
		for range line {
			before += "x" + words.Draw(t, "earlier") + rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		}
		left, right := "x"+words.Draw(t, "left"), words.Draw(t, "right")
		text := before + left + right + "\r\nlast"
		for encoding, column := range map[protocol.PositionEncodingKind]int{
			protocol.PositionEncodingKindUTF8: len(left), protocol.PositionEncodingKindUTF16: len(utf16.Encode([]rune(left))),
		} {
			for position, want := range map[protocol.Position]int{
				{Line: line, Character: uint32(column)}: len(before + left),
				{Line: line, Character: 999}:            len(before + left + right),
				{Line: 999}:                             len(text),
			} {
				if got := (&documents{encoding: encoding}).offset(text, position); got != want {
					t.Fatalf("%s %v in %q: got %d, want %d", encoding, position, text, got, want)
				}
			}
		}
	})
}
