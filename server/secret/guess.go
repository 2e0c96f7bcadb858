package secret

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"lanehand/server/proc"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	secretName = pattern(`(?i)(key|token|secret|password|authorization|cookie)$`)
	// keyShapes matches the keys and tokens of well-known services, wherever they came from.
	keyShapes = pattern(`\b(sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}|xox[abprs]-[\w-]{10,})|` +
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)`)
	opaque = pattern(`^[\w+=.-]{20,}$`)
)

// shortestGuess keeps a password such as "postgres" from being taken out of every conversation.
const shortestGuess = 12

// LearnEnvironment learns the values of the variables that are named like secrets.
func LearnEnvironment(env proc.Env) {
	for _, entry := range env.With() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortestGuess && !filepath.IsAbs(value) && secretName().MatchString(name) {
			Learn(value)
		}
	}
}

// LearnSetting learns what is secret in a header or a variable of an MCP server, whose value may name variables of env.
func LearnSetting(name, value string, env proc.Env) {
	// An authorization is a scheme and then the credential.
	for word := range strings.FieldsSeq(os.Expand(value, env.Get)) {
		if address, err := url.Parse(word); err == nil && address.Host != "" {
			if password, _ := address.User.Password(); len(password) >= shortestGuess {
				Learn(password)
			}
		} else if !filepath.IsAbs(word) && secretName().MatchString(name) || opaque().MatchString(word) && strings.ContainsAny(word, "0123456789") {
			Learn(word)
		}
	}
}

// Redact is Hide for text that may be passed on to others, and errs towards taking too much: also whatever env has
// under a secret's name, and whatever has the shape of a well-known key.
func Redact(text string, env proc.Env) string {
	text = Hide(text)
	for _, entry := range env.With() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortest && secretName().MatchString(name) {
			text = strings.ReplaceAll(text, value, Hidden)
		}
	}
	return keyShapes().ReplaceAllLiteralString(text, Hidden)
}
