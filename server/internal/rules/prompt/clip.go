package prompt

import "unicode/utf8"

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
