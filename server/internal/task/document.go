package task

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	ext "lanehand/protocol-ext"
)

const fence = "+++\n"

// header is the TOML at the top of a task's document.
type header struct {
	Goal     string          `toml:"goal"`
	After    []string        `toml:"after" comment:"Tasks that must reach review first."`
	Files    []string        `toml:"files" comment:"Globs of what it will change."`
	Agent    string          `toml:"agent" comment:"Empty for the queue's agent, and that agent's usual model."`
	Model    string          `toml:"model"`
	Mode     ext.Mode        `toml:"mode" comment:"auto, ask, manual or unrestricted; or plan, to approve a plan first."`
	Context  ext.TaskContext `toml:"context" comment:"new, reuse (the queue's last session) or compact (the same, compacted first)."`
	Priority int             `toml:"priority"`
}

// Document writes a task for editing. Its first line of text is the title.
func Document(t ext.NewTask) string {
	top, _ := toml.Marshal(header{
		Goal: t.Goal, After: t.After, Files: t.Files, Agent: t.Agent, Model: t.Model,
		Mode: cmp.Or(t.Mode, ext.ModeAuto), Context: cmp.Or(t.Context, ext.ContextNew), Priority: t.Priority,
	})
	return fence + string(top) + fence + "\n" + strings.TrimSpace(t.Prompt) + "\n"
}

// ParseDocument reads what Document wrote, or a prompt alone.
func ParseDocument(text string) (ext.NewTask, error) {
	options, body, err := SplitDocument(text)
	if err != nil {
		return ext.NewTask{}, err
	}
	var h header
	if err := toml.NewDecoder(strings.NewReader(options)).DisallowUnknownFields().Decode(&h); err != nil {
		line := 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
			err = at
		}
		return ext.NewTask{}, ext.Errorf(ext.Invalid, "line %d: %s; the options are goal, after, files, agent, model, mode, context and priority", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return ext.NewTask{
		Prompt: body, Goal: h.Goal, After: h.After,
		TaskOptions: ext.TaskOptions{Files: h.Files, Agent: h.Agent, Model: h.Model, Mode: h.Mode, Context: h.Context, Priority: h.Priority},
	}, nil
}

// SplitDocument returns a document's TOML, on the lines that it had, and the text below it.
func SplitDocument(text string) (options, body string, err error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	if rest, headed := strings.CutPrefix(text, fence); headed {
		var closed bool
		if options, text, closed = strings.Cut("\n"+rest+"\n", "\n"+fence); !closed {
			return "", "", ext.Errorf(ext.Invalid, "the options that begin on line 1 have no closing +++ line")
		}
	}
	return options, strings.TrimSpace(text), nil
}

// Version tells one text of a document from another.
func Version(text string) string {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(text))
	return fmt.Sprintf("%x", sum.Sum64())
}

// Check refuses a prompt or options that no task could run with.
func (t *Task) Check() error {
	o := t.Options
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return ext.Errorf(ext.Invalid, "the task has no text; its first line is the title")
	case !slices.Contains([]ext.Mode{"", ext.ModePlan, ext.ModeManual, ext.ModeAsk, ext.ModeAuto, ext.ModeUnrestricted}, o.Mode):
		return ext.Errorf(ext.Invalid, "a task cannot run in mode %q; choose one of: plan, manual, ask, auto, unrestricted", o.Mode)
	case !slices.Contains([]ext.TaskContext{"", ext.ContextNew, ext.ContextReuse, ext.ContextCompact}, o.Context):
		return ext.Errorf(ext.Invalid, "there is no context %q; choose one of: new, reuse, compact", o.Context)
	}
	for _, pattern := range o.Files {
		if !doublestar.ValidatePattern(pattern) {
			return ext.Errorf(ext.Invalid, "the files pattern %q is malformed", pattern)
		}
	}
	return ext.CheckText("the task's text", t.Prompt)
}
