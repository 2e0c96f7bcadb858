package git

import (
	"context"
	"strings"
)

// Mentioning returns, for each of the words, the tracked text files that have it as a whole word.
func (r Repo) Mentioning(ctx context.Context, words []string) (map[string]map[string]bool, error) {
	files := map[string]map[string]bool{}
	if len(words) == 0 {
		return files, nil
	}
	args := []string{"grep", "-I", "--fixed-strings", "--word-regexp", "--only-matching", "--no-color", "--no-line-number", "--no-column", "--full-name", "-z"}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	out, err := r.optional(ctx, args...)
	for line := range strings.SplitSeq(out, "\n") {
		if path, word, ok := strings.Cut(line, "\x00"); ok {
			if files[word] == nil {
				files[word] = map[string]bool{}
			}
			files[word][path] = true
		}
	}
	return files, err
}
