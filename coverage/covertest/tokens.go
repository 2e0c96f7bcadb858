package covertest

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lanehand/coverage"
)

// CheckTokens builds sources from random words and brackets. Each must have a sound outline, which a comment leaves
// as it is, and in which a change to any one word shows.
func CheckTokens(t *testing.T, words []string, outline func([]byte) coverage.Outline) {
	t.Helper()
	hashes := func(tokens []string) []string {
		var hashes []string
		for _, node := range outline([]byte(strings.Join(tokens, " "))).Nodes {
			hashes = append(hashes, node.Hash)
		}
		return hashes
	}
	rapid.Check(t, func(r *rapid.T) {
		tokens := drawTokens(r, append(slices.Clip(words), "\n", "word", "word"), 3)
		CheckOutline(t, []byte(strings.Join(tokens, " ")), outline)
		at := rapid.IntRange(0, len(tokens)).Draw(r, "place")
		if !slices.Equal(hashes(tokens), hashes(slices.Insert(slices.Clone(tokens), at, "/* a remark */"))) {
			r.Fatalf("a comment changes the outline of %q", tokens)
		}
		if next := slices.Index(tokens[at:], "word"); next >= 0 {
			edited := slices.Clone(tokens)
			edited[at+next] = "other"
			if slices.Equal(hashes(tokens), hashes(edited)) {
				r.Fatalf("%q has the outline of %q", edited, tokens)
			}
		}
	})
}

func drawTokens(r *rapid.T, words []string, depth int) []string {
	var tokens []string
	for range rapid.IntRange(0, 10).Draw(r, "count") {
		if depth > 0 && rapid.IntRange(0, 3).Draw(r, "nests") == 0 {
			pair := rapid.SampledFrom([]string{"{}", "{}", "()", "[]"}).Draw(r, "brackets")
			tokens = slices.Concat(tokens, []string{pair[:1]}, drawTokens(r, words, depth-1), []string{pair[1:]})
		} else {
			tokens = append(tokens, rapid.SampledFrom(words).Draw(r, "word"))
		}
	}
	return tokens
}
