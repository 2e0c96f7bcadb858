// Package script reads the files that the scripted agent and the scripted model follow. Their packages list the verbs.
package script

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Script is some settings, then blocks of steps.
type Script struct {
	Settings []Step
	Blocks   []Block
}

// Block is what to do for a prompt that contains Trigger.
type Block struct {
	Trigger string
	Steps   []Step
}

// Step is one line: a verb and the rest.
type Step struct{ Verb, Rest string }

// Read parses the file at path, which may use only the given verbs.
func Read(path string, settings, steps []string) (Script, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Script{}, err
	}
	var s Script
	for i, line := range strings.Split(string(text), "\n") {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		next := Step{verb, strings.TrimSpace(rest)}
		switch {
		case verb == "" || verb[0] == '#':
		case verb == "on":
			s.Blocks = append(s.Blocks, Block{Trigger: next.Text()})
		case len(s.Blocks) == 0 && slices.Contains(settings, verb):
			s.Settings = append(s.Settings, next)
		case len(s.Blocks) > 0 && slices.Contains(steps, verb):
			last := &s.Blocks[len(s.Blocks)-1]
			last.Steps = append(last.Steps, next)
		default:
			return Script{}, fmt.Errorf("%s:%d: %q is not a setting, or not a step under an \"on\" line", path, i+1, verb)
		}
	}
	return s, nil
}

// Setting returns the first setting with the verb.
func (s Script) Setting(verb string) (Step, bool) {
	for _, setting := range s.Settings {
		if setting.Verb == verb {
			return setting, true
		}
	}
	return Step{}, false
}

// BlockFor returns the first block whose trigger is in the prompt.
func (s Script) BlockFor(prompt string) (Block, error) {
	for _, b := range s.Blocks {
		if strings.Contains(prompt, b.Trigger) {
			return b, nil
		}
	}
	return Block{}, fmt.Errorf("the script has no block for the prompt %q", prompt)
}

// Text is the rest of the line, unquoted if it is one Go string literal.
func (s Step) Text() string {
	if text, err := strconv.Unquote(s.Rest); err == nil && s.Rest[0] != '\'' {
		return text
	}
	return s.Rest
}

// Shift splits off the first argument.
func (s Step) Shift() (string, Step) {
	word, rest, _ := strings.Cut(s.Rest, " ")
	if quoted, err := strconv.QuotedPrefix(s.Rest); err == nil {
		word, rest = Step{Rest: quoted}.Text(), s.Rest[len(quoted):]
	}
	return word, Step{s.Verb, strings.TrimSpace(rest)}
}

// Words returns all the arguments.
func (s Step) Words() (words []string) {
	for s.Rest != "" {
		var word string
		word, s = s.Shift()
		words = append(words, word)
	}
	return words
}

// Todo is an item of a todo list, in ACP's terms.
type Todo struct {
	Content  string `json:"content"`
	Status   string `json:"status"`
	Priority string `json:"priority"`
}

// Todos reads the arguments as a todo list: an item starts with "+" if done and ">" if under way.
func (s Step) Todos() []Todo {
	todos := []Todo{}
	for _, item := range s.Words() {
		status := "pending"
		if text, ok := strings.CutPrefix(item, "+"); ok {
			item, status = text, "completed"
		} else if text, ok := strings.CutPrefix(item, ">"); ok {
			item, status = text, "in_progress"
		}
		todos = append(todos, Todo{item, status, "medium"})
	}
	return todos
}
