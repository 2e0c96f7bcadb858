//go:build unix

package main

import (
	"math/rand/v2"
	"regexp"
	"strconv"
)

var (
	opposites = map[string]string{
		" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " < ": " >= ", " > ": " <= ", " <= ": " > ", " >= ": " < ",
		" + ": " - ", " - ": " + ", " * ": " + ", " += ": " -= ", " -= ": " += ", " && ": " || ", " || ": " && ", " and ": " or ", " or ": " and ",
		" not ": " ", " is not ": " is ", " is ": " is not ", "true": "false", "false": "true", "True": "False", "False": "True",
		"break": "continue", "continue": "break",
	}
	// codeToken is an operator, a keyword, a number or a plain string; dataToken, a word or a number.
	codeToken = regexp.MustCompile(` ([=!]==?|[<>+-]=?|\*|&&|\|\||and|or|is not|not|is) |\b(true|false|True|False|break|continue|\d+)\b|"[^"\\]+"|'[^'\\]{2,}'`)
	dataToken = regexp.MustCompile(`[A-Za-z]+|\d+`)
	// action is a whole line that calls or assigns, and can go without leaving a name undefined.
	action = regexp.MustCompile(`^\s+([\w.]+\(.*\)|\w+(\.\w+|\[.*\])+ = .*[^{(\[,]);?$`)
)

// mutate changes one token of a line, or deletes it. It returns the line as it is if it has nothing to change.
func mutate(random *rand.Rand, line, kind string) string {
	tokens := codeToken.FindAllStringIndex(line, -1)
	if kind == inData {
		tokens = dataToken.FindAllStringIndex(line, -1)
	} else if action.MatchString(line) && random.IntN(len(tokens)+1) == 0 {
		return ""
	}
	if tokens == nil {
		return line
	}
	at := tokens[random.IntN(len(tokens))]
	token := line[at[0]:at[1]]
	if n, err := strconv.Atoi(token); err == nil {
		token = strconv.Itoa(n + 1)
	} else if opposite, ok := opposites[token]; ok {
		token = opposite
	} else {
		token = token[:1] + "X" + token[1:]
	}
	return line[:at[0]] + token + line[at[1]:]
}
