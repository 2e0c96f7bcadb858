package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the pre-approvals and the bans.
type Rules struct {
	// Edit holds globs, relative to the project unless they start with "/" or "~/".
	Edit []string
	// Commands holds command patterns, in which "*" stands for any text and, alone, for any number of arguments.
	Commands []string
	// Tools holds globs of tool names.
	Tools []string
	// Deny holds command patterns, path globs and tool names. Each is tried as all three.
	Deny []string
	// VCS allows git commands that discard nothing.
	VCS bool
}

// Rule is one remembered pre-approval.
type Rule struct {
	Verb    Verb   `json:"verb"`
	Pattern string `json:"pattern"`
}

// Verb says which list a rule belongs to.
type Verb string

// The verbs.
const (
	EditFiles  Verb = "edit"
	RunCommand Verb = "run"
	UseTool    Verb = "use"
	// ReachHost has no list in Rules: the sandbox's gate applies it.
	ReachHost Verb = "reach"
)

func (r Rule) String() string { return string(r.Verb) + " " + r.Pattern }

// With returns a copy that also holds the given rules.
func (r Rules) With(more ...Rule) Rules {
	lists := map[Verb]*[]string{EditFiles: &r.Edit, RunCommand: &r.Commands, UseTool: &r.Tools}
	for _, list := range lists {
		*list = slices.Clip(*list)
	}
	for _, rule := range more {
		if list := lists[rule.Verb]; list != nil {
			*list = append(*list, rule.Pattern)
		}
	}
	return r
}

// CheckCommand says why a command rule could never match, or returns "".
func CheckCommand(rule string) string {
	if len(compile(rule)) > 0 {
		return ""
	}
	return fmt.Sprintf(`has %q, which is not one plain command; write one like "go test *", and a rule for each part of a longer one`, rule)
}

// CheckBan says why a deny rule could never match, or returns "".
func CheckBan(rule string) string {
	if len(compile(rule)) > 0 || strings.TrimSpace(rule) != "" && !strings.ContainsAny(rule, "|;&") && doublestar.ValidatePattern(rule) {
		return ""
	}
	return fmt.Sprintf(`has %q, which is neither one plain command nor a glob; write one like "git push *" or "secrets/**"`, rule)
}

// denial returns the first deny rule that an action breaks.
func (j Judge) denial(action Action, parsed script) (string, bool) {
	if rule, ok := matchName(j.Rules.Deny, action.Tool); ok {
		return rule, true
	}
	for _, path := range slices.Concat(action.Paths, parsed.writes) {
		// A ban holds for the name used as well as for what it leads to.
		for _, name := range []string{j.Real(path), path} {
			if rule, ok := j.matchPath(j.Rules.Deny, name); ok {
				return rule, true
			}
		}
	}
	files := j.deniedFiles()
	for i := 0; i < len(parsed.names) && len(files) > 0; i++ {
		if rule, ok := j.matchPath(files, j.Real(parsed.names[i])); ok {
			return rule, true
		}
	}
	if action.Kind == Commit {
		parsed.seen = []command{literal("git", "commit")}
	}
	rule, _, ok := findBanned(j.Rules.Deny, parsed.seen, surely)
	return rule, ok
}

// deniedFiles leaves out a rule of one plain word, which is more likely a command's, and may be any command's argument.
func (j Judge) deniedFiles() []string {
	return slices.DeleteFunc(slices.Clone(j.Rules.Deny), func(rule string) bool { return !strings.ContainsAny(rule, "/.") })
}

func matchName(globs []string, name string) (string, bool) {
	i := slices.IndexFunc(globs, func(glob string) bool { return name != "" && doublestar.MatchUnvalidated(glob, name) })
	if i < 0 {
		return "", false
	}
	return globs[i], true
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace

// grounds gathers the verdicts on the parts of one action. The strictest wins.
type grounds struct {
	allowed, asked []string
	remember       []Rule
	// everyTime is set by a part that no rule can allow.
	everyTime bool
}

// shownGrounds keeps the reason for a long command to a line.
const shownGrounds = 4

func (g *grounds) allow(format string, args ...any) { g.allowed = note(g.allowed, format, args...) }

func (g *grounds) ask(rule Rule, format string, args ...any) {
	g.asked = note(g.asked, format, args...)
	g.everyTime = g.everyTime || rule.Pattern == "" || len(g.remember) == maxRemembered
	if !g.everyTime && !slices.Contains(g.remember, rule) {
		g.remember = append(g.remember, rule)
	}
}

// maxRemembered is as many rules as a person will read before agreeing to them.
const maxRemembered = 20

func (g *grounds) askEveryTime(format string, args ...any) { g.ask(Rule{}, format, args...) }

func note(notes []string, format string, args ...any) []string {
	if len(notes) == shownGrounds {
		return notes
	}
	if text := fmt.Sprintf(format, args...); !slices.Contains(notes, text) {
		return append(notes, text)
	}
	return notes
}

func (g *grounds) verdict() Verdict {
	if len(g.asked) == 0 {
		return Verdict{Outcome: Allow, Why: strings.Join(g.allowed, " and ")}
	}
	if g.everyTime {
		g.remember = nil
	}
	return Verdict{Outcome: Ask, Why: strings.Join(g.asked, "; "), Remember: g.remember}
}
