package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/match"
	"mvdan.cc/sh/v3/expand"
	glob "mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// command is a program and its arguments.
type command []word

// word is one argument. If the shell works out its value as it runs, it is not known, and text is its source.
type word struct {
	text  string
	known bool
}

func literal(texts ...string) command {
	c := make(command, len(texts))
	for i, text := range texts {
		c[i] = word{text, true}
	}
	return c
}

// readWord removes quotes from a word whose value is fixed.
func readWord(w *syntax.Word, source string) word {
	if isFixed(w) && !syntax.SplitBraces(&syntax.Word{Parts: slices.Clone(w.Parts)}) && !glob.HasMeta(asGlob(w), 0) {
		return word{unquote(w), true}
	}
	// Text inside backquotes is unescaped as it is parsed, so positions are only a guide.
	end := min(int(w.End().Offset()), len(source))
	return word{text: source[min(int(w.Pos().Offset()), end):end]}
}

func isFixed(w *syntax.Word) bool {
	fixed := true
	syntax.Walk(w, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
		case *syntax.SglQuoted:
			fixed = fixed && !node.Dollar
		default:
			fixed = false
		}
		return fixed
	})
	return fixed
}

// asGlob gives a fixed word with a backslash before each quoted character that a glob would act on.
func asGlob(w *syntax.Word) string {
	var text strings.Builder
	for _, part := range w.Parts {
		if bare, ok := part.(*syntax.Lit); ok {
			text.WriteString(bare.Value)
			continue
		}
		// A fixed part has nothing to expand, and so nothing to fail on.
		value, _ := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
		text.WriteString(glob.QuoteMeta(value, 0))
	}
	return text.String()
}

var escaped = regexp.MustCompile(`(?s)\\(.)`)

func unquote(w *syntax.Word) string { return escaped.ReplaceAllString(asGlob(w), "$1") }

// program is the name of what runs, without its folder.
func (c command) program() string {
	if len(c) == 0 || !c[0].known {
		return ""
	}
	return strings.TrimSuffix(path.Base(c[0].text), ".exe")
}

// shownLength cuts a command that is quoted in a reason.
const shownLength = 80

func (c command) String() string {
	var text []rune
	for _, w := range c {
		if text = append(append(text, ' '), []rune(w.quoted())...); len(text) > shownLength {
			return string(text[1:shownLength]) + "…"
		}
	}
	return strings.TrimSpace(string(text))
}

var needsNoQuotes = regexp.MustCompile(`^[\pL\pN_./:=@%+,~^-]+$`)

func (w word) quoted() string {
	if !w.known || needsNoQuotes.MatchString(w.text) {
		return w.text
	}
	return "'" + strings.ReplaceAll(w.text, "'", `'\''`) + "'"
}

// pattern is a command rule, as one glob for each word.
type pattern []string

// anyWords is the glob that stands for any number of words.
const anyWords = "*"

// compiled saves parsing every rule again for each request.
var compiled sync.Map

// compile returns nil for a rule that is not one plain command. The result is shared.
func compile(rule string) pattern {
	p, known := compiled.Load(rule)
	if !known {
		p, _ = compiled.LoadOrStore(rule, slices.Clip(parseRule(rule)))
	}
	return p.(pattern)
}

func parseRule(rule string) (p pattern) {
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(rule)) {
		if err != nil || !isFixed(w) {
			return nil
		}
		p = append(p, asGlob(w))
	}
	return p
}

func compileAll(rules ...string) []pattern {
	patterns := make([]pattern, len(rules))
	for i, rule := range rules {
		patterns[i] = compile(rule)
	}
	return patterns
}

// fit says whether a word answers to a glob.
type fit func(glob string, w word) bool

func surely(glob string, w word) bool { return w.known && match.Match(w.text, glob) }

func possibly(glob string, w word) bool { return !w.known || match.Match(w.text, glob) }

// matches backs up only to the latest anyWords, so its cost is at most the product of the two lengths.
func (p pattern) matches(c command, fits fit) bool {
	i, star, resume := 0, -1, 0
	for at := 0; at < len(c); {
		switch {
		case i < len(p) && p[i] == anyWords:
			if i == len(p)-1 {
				return true
			}
			star, resume = i, at
			i++
		case i < len(p) && fits(p[i], c[at]):
			i, at = i+1, at+1
		case star >= 0:
			resume++
			i, at = star+1, resume
		default:
			return false
		}
	}
	return len(p) > 0 && !slices.ContainsFunc(p[i:], func(glob string) bool { return glob != anyWords })
}

func matchesAny(patterns []pattern, c command) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(c, surely) })
}

// findBanned returns the first rule that one of the commands starts with.
func findBanned(rules []string, commands []command, fits fit) (string, command, bool) {
	for _, rule := range rules {
		p := compile(rule)
		if len(p) == 0 {
			continue
		}
		p = append(p, anyWords)
		for _, c := range commands {
			if p.matches(c, fits) {
				return rule, c, true
			}
		}
	}
	return "", nil, false
}
