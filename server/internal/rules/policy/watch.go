package policy

import (
	"slices"
	"strings"
)

// Watched returns what an agent's own judge must pass on to us: commands and files, in which "*" stands for any text.
// They cover more than the rules do, since we judge each such request again.
func Watched(deny []string) (commands, files []string) {
	for _, rule := range slices.Concat(deny, pushes) {
		words := slices.DeleteFunc(slices.Clone(compile(rule)), func(glob string) bool { return glob == anyWords })
		if len(words) == 0 {
			words = pattern{""}
		}
		// The program may come first, or after a wrapper, a folder or a quote.
		for _, before := range []string{"", "* ", "*/", "*'", `*"`} {
			commands = append(commands, before+escaped.ReplaceAllString(strings.Join(words, "*"), "$1")+"*")
		}
	}
	for _, rule := range deny {
		if strings.HasPrefix(rule, "/") {
			// One slash would mean the project's top.
			rule = "/" + rule
		}
		files = append(files, rule, strings.TrimSuffix(rule, "/")+"/**")
	}
	return commands, append(files, "**/.lanehand/**")
}
