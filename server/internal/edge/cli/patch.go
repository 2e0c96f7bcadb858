package cli

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	ext "lanehand/protocol-ext"
)

var patchHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// paintUntested colours a hunk, with a margin that marks the added lines which no passing test runs.
func paintUntested(file string, hunk ext.Hunk) string {
	if len(hunk.Untested) == 0 {
		return paintPatch(file, hunk.Patch)
	}
	var out strings.Builder
	number, painted := 0, paintLines(file, hunk.Patch)
	for i, line := range slices.Collect(strings.Lines(hunk.Patch)) {
		margin := "  "
		if line[0] == '+' && slices.Contains(hunk.Untested, number) {
			margin = yellow.paint("! ")
		}
		out.WriteString(margin + painted[i])
		if header := patchHeader.FindStringSubmatch(line); header != nil {
			number, _ = strconv.Atoi(header[1])
		} else if line[0] == '+' || line[0] == ' ' {
			number++
		}
	}
	return out.String()
}

// paintPatch colours unified hunks of a file. Removed lines are all red, and the others have their language's colours too.
func paintPatch(file, patch string) string { return strings.Join(paintLines(file, patch), "") }

func paintLines(file, patch string) (painted []string) {
	code := codeOf(file, patch)
	for line := range strings.Lines(patch) {
		text := strings.TrimSuffix(line, "\n")
		look := cmp.Or(map[byte]style{'+': green, '-': red, '@': cyan}[line[0]], unstyled)
		var tokens []chroma.Token
		if isKept(line) && len(code) > 0 {
			tokens, code = code[0], code[1:]
		}
		painted = append(painted, paintTokens(text, tokens, look)+"\n")
	}
	return painted
}

func isKept(line string) bool { return line[0] == '+' || line[0] == ' ' }

// paintTokens uses them only if they spell the very line, so that a lexer's fault cannot change what is reviewed.
func paintTokens(line string, tokens []chroma.Token, look style) string {
	var spelt, out strings.Builder
	for _, token := range tokens {
		text := strings.TrimSuffix(token.Value, "\n")
		spelt.WriteString(text)
		out.WriteString(cmp.Or(tokenStyles[token.Type.SubCategory()], tokenStyles[token.Type.Category()], look).paint(text))
	}
	if line == "" || spelt.String() != line[1:] {
		return look.paint(line)
	}
	return look.paint(line[:1]) + out.String()
}

var tokenStyles = map[chroma.TokenType]style{
	chroma.Keyword: magenta, chroma.LiteralString: yellow, chroma.LiteralNumber: cyan, chroma.Comment: faint,
}

// longestColoured keeps a huge patch quick to print. It is in bytes.
const longestColoured = 32 << 10

// lexerOf remembers, since finding one tries the patterns of all.
var lexerOf = map[string]chroma.Lexer{}

// codeOf returns the tokens of each line that a patch leaves in its file.
func codeOf(file, patch string) [][]chroma.Token {
	if !coloured() || len(patch) > longestColoured {
		return nil
	}
	name := path.Base(file)
	if _, known := lexerOf[name]; !known {
		lexerOf[name] = lexers.Match(name)
	}
	if lexerOf[name] == nil {
		return nil
	}
	var code strings.Builder
	for line := range strings.Lines(patch) {
		if isKept(line) {
			code.WriteString(line[1:])
		}
	}
	tokens, err := lexerOf[name].Tokenise(&chroma.TokeniseOptions{State: "root"}, code.String())
	if err != nil {
		return nil
	}
	return chroma.SplitTokensIntoLines(slices.Collect(tokens))
}
