package prompt

import (
	"fmt"
	"unicode/utf8"

	ext "lanehand/protocol-ext"
)

// Clip returns at most limit bytes of text, without splitting a character.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; limit > 0 && back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}

// Quote bounds any one piece of code in a prompt. The agent can read the rest in the files.
func Quote(code string) string {
	const limit = 16 << 10
	if len(code) > limit {
		return Clip(code, limit) + "\n[...]"
	}
	return code
}

// Count gives a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Listed names a few paths.
func Listed(paths []string) string {
	if len(paths) > 5 {
		return fmt.Sprintf("%s and %d more", ext.PathsText(paths[:4], ", "), len(paths)-4)
	}
	return ext.PathsText(paths, ", ")
}
