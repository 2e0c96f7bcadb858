package agenttest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// script is a parsed script file; the package's documentation has the language.
type script struct {
	settings []step
	blocks   []block
}

type block struct {
	trigger string
	steps   []step
}

// step is one line: a verb and the rest.
type step struct{ verb, rest string }

func readScript(path string) (script, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return script{}, err
	}
	var s script
	for i, line := range strings.Split(string(text), "\n") {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		next := step{verb, strings.TrimSpace(rest)}
		switch {
		case verb == "" || verb[0] == '#':
		case verb == "on":
			s.blocks = append(s.blocks, block{trigger: next.text()})
		case len(s.blocks) == 0 && settingVerbs[verb]:
			s.settings = append(s.settings, next)
		case len(s.blocks) > 0 && stepVerbs[verb] != nil:
			last := &s.blocks[len(s.blocks)-1]
			last.steps = append(last.steps, next)
		default:
			return script{}, fmt.Errorf("%s:%d: %q is not a setting, or not a step under an \"on\" line", path, i+1, verb)
		}
	}
	return s, nil
}

var settingVerbs = map[string]bool{
	"models": true, "modes": true, "command": true, "need-auth": true, "fail-load": true, "no-http": true, "exit": true,
}

func (s script) setting(verb string) (step, bool) {
	for _, setting := range s.settings {
		if setting.verb == verb {
			return setting, true
		}
	}
	return step{}, false
}

func (s script) stepsFor(prompt string) ([]step, error) {
	for _, b := range s.blocks {
		if strings.Contains(prompt, b.trigger) {
			return b.steps, nil
		}
	}
	return nil, fmt.Errorf("the script has no block for the prompt %q", prompt)
}

func (s step) text() string {
	if text, err := strconv.Unquote(s.rest); err == nil && s.rest[0] != '\'' {
		return text
	}
	return s.rest
}

// shift splits off the first argument.
func (s step) shift() (string, step) {
	word, rest, _ := strings.Cut(s.rest, " ")
	if quoted, err := strconv.QuotedPrefix(s.rest); err == nil {
		word, rest = step{rest: quoted}.text(), s.rest[len(quoted):]
	}
	return word, step{s.verb, strings.TrimSpace(rest)}
}

func (s step) words() (words []string) {
	for s.rest != "" {
		var word string
		word, s = s.shift()
		words = append(words, word)
	}
	return words
}
