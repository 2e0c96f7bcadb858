package task

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// Footprint is what a task is likely to change: paths, and globs of paths, from the top of the checkout.
type Footprint struct {
	Files map[string]bool
	Globs []string
}

// Empty reports whether nothing is known.
func (f Footprint) Empty() bool { return len(f.Files)+len(f.Globs) == 0 }

// Shared returns a path or a glob that both may change, or "".
func (f Footprint) Shared(other Footprint) (first string) {
	for _, pair := range [][2]Footprint{{f, other}, {other, f}} {
		mine, theirs := pair[0], pair[1]
		for file := range mine.Files {
			matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) }
			if (first == "" || file < first) && (theirs.Files[file] || slices.ContainsFunc(theirs.Globs, matches)) {
				first = file
			}
		}
		// Two globs may meet in a file that is not there yet.
		for _, glob := range mine.Globs {
			if first == "" && slices.ContainsFunc(theirs.Globs, func(wider string) bool { return wider == glob || doublestar.MatchUnvalidated(wider, glob) }) {
				first = glob
			}
		}
	}
	return first
}

var mentions = sync.OnceValues(func() (paths, symbols *regexp.Regexp) {
	return regexp.MustCompile(`[\pL\pN_.-]+(/[\pL\pN_.-]+)+/?|[\pL\pN_-]+(\.[\pL\pN_-]+)*\.\pL[\pL\pN]{0,5}\b`),
		regexp.MustCompile("`([A-Za-z_]\\w{2,})(?:\\(\\))?`|\\b([A-Za-z_]\\w{2,})\\(\\)|\\b([A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+|[a-z0-9]+(?:_[a-z0-9]+)+)\\b")
})

// maxMentions keeps a pasted log from standing for the whole repository.
const maxMentions = 30

// Mentions returns what in a task's text looks like a path, and what looks like a symbol.
func Mentions(text string) (paths, symbols []string) {
	pathShape, symbolShape := mentions()
	for _, found := range pathShape.FindAllString(text, maxMentions) {
		paths = append(paths, strings.TrimPrefix(strings.TrimRight(found, "./"), "./"))
	}
	for _, found := range symbolShape.FindAllStringSubmatch(text, maxMentions) {
		if symbol := strings.Join(found[1:], ""); !slices.Contains(symbols, symbol) {
			symbols = append(symbols, symbol)
		}
	}
	return paths, symbols
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_./]*[\pL\pN]`) })

// Alike reports whether two findings say the same in nearly the same words, and name the same places.
func Alike(a, b string) bool {
	sets := [2]map[string]bool{{}, {}}
	for i, text := range []string{a, b} {
		for _, word := range words().FindAllString(strings.ToLower(text), 500) {
			sets[i][word] = true
		}
	}
	shared := 0
	for i, set := range sets {
		for word := range set {
			if sets[1-i][word] {
				shared++
			} else if strings.ContainsAny(word, "0123456789_./") {
				return false
			}
		}
	}
	return shared > 0 && 10*shared >= 9*(len(sets[0])+len(sets[1]))
}
