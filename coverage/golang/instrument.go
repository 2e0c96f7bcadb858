package golang

import (
	"cmp"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// insert is text added to a source, never with a line break. In it, "$" stands for the prefix of the stub's
// functions, and "@" for the id of the file.
type insert struct {
	offset int
	text   string
	// flag is the flag to set, if text is "".
	flag int
	// testsOnly leaves it out of files that "go test" does not search for tests.
	testsOnly bool
	// trims names the test that it takes out of the build. It is left out unless that is wanted.
	trims string
}

func (w *walker) insert(pos token.Pos, text string) {
	w.inserts = append(w.inserts, insert{offset: w.positions.Offset(pos), text: text})
}

func (w *walker) insertInTests(pos token.Pos, text string) {
	w.inserts = append(w.inserts, insert{offset: w.positions.Offset(pos), text: text, testsOnly: true})
}

// flag starts a basic block at pos.
func (w *walker) flag(pos token.Pos) int {
	w.flags[pos] = len(w.blocks)
	w.blocks = append(w.blocks, nil)
	w.setFlag(pos)
	return w.flags[pos]
}

// setFlag sets the flag of the basic block that starts at pos, if one does.
func (w *walker) setFlag(pos token.Pos) {
	if flag, starts := w.flags[pos]; starts {
		w.inserts = append(w.inserts, insert{offset: w.positions.Offset(pos), flag: flag})
	}
}

// openSpan inserts text that opens one. A block that starts there is within it, and so sets its flag again.
func (w *walker) openSpan(pos token.Pos, text string) {
	w.insert(pos, text)
	w.setFlag(pos)
}

// The ways to set a flag. The race detector would report the plain store, so there it goes through a function.
const (
	plainStore = "_lh_@[#]=1;"
	raceStore  = "$_hit(&_lh_@[#]);"
)

// instrument returns the file's content with its inserts. Those at one offset keep the order in which they were made.
// Unless compiled is nil, the tests that it lacks are trimmed.
func (u *unit) instrument(store string, compiled map[string]bool) []byte {
	expand := strings.NewReplacer("$", "_lh"+u.variant, "@", u.id)
	before, after, _ := strings.Cut(expand.Replace(store), "#")
	inserts := slices.SortedStableFunc(slices.Values(u.inserts), func(a, b insert) int { return cmp.Compare(a.offset, b.offset) })
	var out []byte
	copied := 0
	for _, in := range inserts {
		out, copied = append(out, u.content[copied:in.offset]...), in.offset
		switch {
		case in.text == "":
			out = append(out, before+strconv.Itoa(in.flag)+after...)
		case in.trims != "" && (compiled == nil || compiled[in.trims]):
		case !in.testsOnly || u.variant != packageVariant:
			out = append(out, expand.Replace(in.text)...)
		}
	}
	return append(out, u.content[copied:]...)
}
