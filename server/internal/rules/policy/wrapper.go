package policy

import (
	"regexp"
	"slices"
	"strings"
)

// wrappers run a command that is given among their arguments.
var wrappers = strings.Fields(`builtin busybox caffeinate chronic chrt command doas env exec flock ionice nice nohup npx bunx parallel
	setsid stdbuf strace sudo taskset time timeout unbuffer watch xargs xcrun`)

// runners are wrappers from their second word on.
var runners = compileAll(
	"uv run *", "poetry run *", "pipenv run *", "conda run *", "bundle exec *", "npm exec *", "pnpm exec *", "yarn exec *",
	"mise exec *", "direnv exec *", "git submodule foreach *",
)

var shells = strings.Fields("sh bash dash zsh ksh ash fish")

// plainShells do nothing but run their text. Some agents put every command in one.
var plainShells = func() (patterns []pattern) {
	for _, folder := range []string{"", "/bin/", "/usr/bin/"} {
		for _, shell := range []string{"sh", "bash", "zsh"} {
			patterns = append(patterns, pattern{folder + shell, "-c", "?*"}, pattern{folder + shell, "-lc", "?*"})
		}
	}
	return patterns
}()

// maxWrapped is how many places in a wrapper's arguments are tried as the start of its command.
const maxWrapped = 16

// unwrap returns each tail of c that may be a command that c runs. Wrappers' own options vary too much to say which is.
func unwrap(c command) (tails []command) {
	wraps := slices.Contains(wrappers, c.program()) || matchesAny(runners, c)
	named := false
	for i := 1; i < len(c) && len(tails) < maxWrapped; i++ {
		wraps = wraps || c.program() == "find" && slices.Contains(findRuns, c[i-1].text)
		if !wraps || strings.HasPrefix(c[i].text, "-") || strings.Contains(c[i].text, "=") {
			continue
		}
		// After something that can be the program, an unknown word is far more likely an argument.
		if c[i].known || !named {
			tails = append(tails, c[i:])
		}
		named = named || c[i].known && !isAmount.MatchString(c[i].text) && !slices.Contains(wrappers, c[i].text)
	}
	return tails
}

var (
	findRuns = []string{"-exec", "-execdir", "-ok", "-okdir"}
	isAmount = regexp.MustCompile(`^[\d.]+[smhd]?$`)
	takesC   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// shellText returns the text that c has a shell run. A shell that reads its input runs unknown text.
func shellText(c command) (text word, ok bool) {
	switch name := c.program(); {
	case name == "eval" || name == "trap" || name == "alias":
		text.known = true
		for _, w := range c[1:] {
			text = word{text.text + " " + w.text, text.known && w.known}
			if len(text.text) > maxCommand/maxWrapped {
				return word{}, true
			}
		}
		return text, true
	case !slices.Contains(shells, name):
		return word{}, false
	}
	isOperand := func(w word) bool { return !strings.HasPrefix(w.text, "-") }
	if flag := slices.IndexFunc(c, func(w word) bool { return takesC.MatchString(w.text) }); flag > 0 {
		if i := slices.IndexFunc(c[flag:], isOperand); i > 0 {
			return c[flag+i], true
		}
	}
	return word{}, !slices.ContainsFunc(c[1:], isOperand) && !slices.Contains(c, word{"--version", true})
}

// readings returns c as written, and as it is without its program's folder and the options before its subcommand.
func readings(c command) []command {
	name := c.program()
	if name == "" {
		return []command{c}
	}
	all := []command{c}
	if name != c[0].text {
		all = append(all, append(literal(name), c[1:]...))
	}
	rest := c[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0].text, "-") {
		if slices.Contains(takeValues, rest[0].text) && len(rest) > 1 {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) < len(c)-1 {
		all = append(all, append(literal(name), rest...))
	}
	return all
}

// takeValues are the common options that come before a subcommand and have a word after them.
var takeValues = strings.Fields(`-C -c -R -n --git-dir --work-tree --namespace --config-env --attr-source --prefix --cwd --dir --filter
	--context --repo --profile --manifest-path`)

// potentName matches the variables through which a program can be made to load or run something else.
var potentName = regexp.MustCompile(`(?i)PATH|OPT|FLAGS|CONFIG|PAGER|EDITOR|VISUAL|BROWSER|SHELL|COMMAND|CMD|EXEC|PROXY|PLUGIN|WRAPPER|RUNNER|` +
	`STARTUP|TOOLCHAIN|REGISTRY|INDEX|ASKPASS|HOME$|ROOT$|DIR$|LIB$|RC$|` +
	`^(LD_|DYLD_|GIT_|BASH|SSH_|XDG_|NPM_|YARN_|PIP_|UV_|CARGO_|LESS|MAKE|PERL|RUBY|LANEHAND_)|^(ENV|IFS|PS\d|CC|CXX|LD|AR|GOENV|GOWORK|GOAUTH|GOCACHEPROG|RUSTC|PYTHONWARNINGS|PYTHONUSERBASE|PYTHONBREAKPOINT)$`)

func isPotent(variable string) bool { return potentName.MatchString(variable) }
