package policy

import (
	"regexp"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// pushes always ask.
var pushes = []string{
	"git push", "git send-pack", "git http-push", "git-push", "git subtree push", "git lfs push", "git svn dcommit",
	"jj git push", "hg push", "gh repo sync", "gh pr create",
}

// risky commands reach past the sandbox, or destroy what no snapshot holds. In auto mode they need a rule.
var risky = []string{
	"sudo", "doas", "su", "pkexec", "systemctl", "systemd-run", "crontab", "at", "tmux", "screen", "pkill", "killall", "shutdown", "reboot",
	"ssh", "scp", "sftp", "rsync * *:*", "docker", "podman", "kubectl", "helm", "terraform", "pulumi", "aws", "gcloud", "az", "gh", "glab",
	"npm publish", "npm unpublish", "pnpm publish", "yarn publish", "yarn npm publish", "cargo publish", "uv publish", "poetry publish",
	"twine upload", "gem push", "mvn * deploy", "git clean", "git send-email",
	"curl * -X*", "curl * --request*", "curl * -d*", "curl * --data*", "curl * --json", "curl * -F*", "curl * --form*", "curl * -T*",
	"curl * --upload-file", "wget * --post-*",
}

// versionControl is what `vcs = true` allows.
var versionControl = []string{
	"git status *", "git diff *", "git log *", "git show *", "git blame *", "git add *", "git commit *", "git mv *",
	"git branch", "git switch -c ?*", "git checkout -b ?*", "git merge *", "git cherry-pick *", "git revert *", "git fetch",
}

var (
	// readers change nothing, unless they are given one of writerOptions.
	readers = compileAll(
		"cat *", "head *", "tail *", "wc *", "ls *", "pwd", "echo *", "grep *", "rg *", "find *", "stat *", "du *", "diff *", "cmp *", "nl *",
		"cut *", "tr *", "basename *", "dirname *", "realpath *", "which *", "jq *", "true",
		"git status *", "git diff *", "git log *", "git show *", "git blame *", "git ls-files *", "git rev-parse *", "git branch",
	)
	writerOptions = regexp.MustCompile(`^(-exec|-ok|-delete|-fprint|-fls|--pre\b|--hostname-bin|--out|--ext-diff)`)
	// printsLines is how some agents read a part of a file.
	printsLines = regexp.MustCompile(`^sed -n \d+(,\d+)?p [^-\s]\S*$`)
)

func (j Judge) run(s script) Verdict {
	var g grounds
	if _, push, ok := findBanned(pushes, s.seen, possibly); ok && s.opaque == "" {
		g.askEveryTime("`%s` may push, which always asks", push)
	}
	if rule, c, ok := findBanned(j.Rules.Deny, s.seen, possibly); ok && s.opaque == "" {
		g.askEveryTime("`%s` may turn out to break the deny rule `%s`", c, rule)
	}
	free := j.Mode == ext.ModeAuto && j.Contained
	switch {
	case s.opaque != "":
		g.askEveryTime("%s", s.opaque)
	case s.unclear != "" && !free:
		g.askEveryTime("%s", s.unclear)
	}
	for _, name := range s.writes {
		if name = j.Real(name); j.isControl(name) {
			g.askEveryTime("%s says what agents and tools may run", j.show(name))
		}
	}
	if name, found := j.unkeptIn(s); found {
		g.askEveryTime(unkeptText, j.show(name))
	}
	j.judgeParts(&g, s.parts)
	if len(s.parts) == 0 {
		g.allow("%s mode, as it runs no program", j.Mode)
	}
	return g.verdict()
}

func (j Judge) judgeParts(g *grounds, parts []command) {
	rules := j.Rules.Commands
	if j.Rules.VCS {
		rules = slices.Concat(rules, versionControl)
	}
	patterns := compileAll(rules...)
	for _, c := range parts {
		i := slices.IndexFunc(patterns, func(p pattern) bool { return p.matches(c, surely) })
		switch {
		case i >= len(j.Rules.Commands):
			g.allow("the setting `vcs = true`")
		case i >= 0:
			g.allow("the rule `%s`", Rule{RunCommand, rules[i]})
		case j.Mode != ext.ModeAuto || !j.Contained:
			g.ask(Rule{RunCommand, ruleFor(c)}, "no rule allows `%s`", c)
		case isRisky(c):
			g.ask(Rule{RunCommand, ruleFor(c)}, "`%s` can do harm that the sandbox does not stop", c)
		default:
			g.allow("auto mode, in the sandbox")
		}
	}
}

var riskyPatterns = func() []pattern {
	patterns := compileAll(risky...)
	for i := range patterns {
		patterns[i] = append(patterns[i], anyWords)
	}
	return patterns
}()

func isRisky(c command) bool {
	for len(c) > 1 && strings.Contains(c[0].text, "=") {
		c = c[1:]
	}
	for _, tail := range append(unwrap(c), c) {
		if wipes(tail) || slices.ContainsFunc(readings(tail), func(reading command) bool { return matchesAny(riskyPatterns, reading) }) {
			return true
		}
	}
	return false
}

var (
	recursive = regexp.MustCompile(`^(-[a-zA-Z]*[rR]|--recursive)`)
	// namesNoSubfolder matches a path that is absolute, climbs, or is the working folder itself.
	namesNoSubfolder = regexp.MustCompile(`^[/~]|(^|/)\.\.(/|$)|^[./]*$`)
)

// wipes spots a recursive removal of anything but a named folder below the working one.
func wipes(c command) bool {
	return c.program() == "rm" && slices.ContainsFunc(c, func(w word) bool { return recursive.MatchString(w.text) }) &&
		slices.ContainsFunc(c[1:], func(w word) bool { return !w.known || namesNoSubfolder.MatchString(w.text) })
}

func (s script) onlyReads() bool {
	return s.opaque == "" && s.unclear == "" && !slices.ContainsFunc(s.parts, func(c command) bool {
		exact := ruleOf(c)
		return !printsLines.MatchString(exact) && (!matchesAny(readers, c) || slices.ContainsFunc(c, mayWrite))
	})
}

// mayWrite takes an unknown word for an option, unless it is a glob that starts with a name.
func mayWrite(w word) bool {
	return writerOptions.MatchString(w.text) || !w.known && !plainGlob.MatchString(w.text)
}

var plainGlob = regexp.MustCompile(`^[\w./][\w./*?-]*$|^\*\.\w+$`)

// stems are the commands for which "always" also covers other arguments. Any other is remembered exactly.
var stems = compileAll(
	"go test", "go build", "go vet", "go list", "go doc", "go fmt", "gofmt", "golangci-lint run",
	"cargo test", "cargo build", "cargo check", "cargo clippy", "cargo fmt", "dotnet test", "dotnet build",
	"npm test", "npm run ?*", "pnpm test", "pnpm run ?*", "yarn test", "yarn run ?*", "npx vitest", "npx jest", "npx tsc", "npx eslint",
	"pytest", "python -m pytest", "python3 -m pytest", "uv run pytest", "ruff", "mypy", "tsc", "eslint",
	"git status", "git diff", "git log", "git show", "git blame", "git add", "ls", "cat", "head", "tail", "wc", "grep", "echo",
)

// ruleFor returns the rule that "always" stores for a command, or "" if none can name it.
func ruleFor(c command) string {
	for _, stem := range stems {
		if len(c) >= len(stem) && stem.matches(c[:len(stem)], surely) {
			return ruleOf(c[:len(stem)]) + " " + anyWords
		}
	}
	return ruleOf(c)
}

// maxRule keeps a whole script given as an argument out of the rules.
const maxRule = 300

func ruleOf(c command) string {
	words := make([]string, len(c))
	for i, w := range c {
		if !w.known || strings.ContainsAny(w.text, "\r\n\x00") {
			return ""
		}
		words[i] = w.quoted()
	}
	if rule := strings.Join(words, " "); len(rule) <= maxRule {
		return rule
	}
	return ""
}
