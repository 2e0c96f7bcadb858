package task

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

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
	t.TaskOptions = WithDefaults(t.TaskOptions)
	top, _ := toml.Marshal(header{
		Goal: t.Goal, After: t.After, Files: t.Files, Agent: t.Agent, Model: t.Model,
		Mode: t.Mode, Context: t.Context, Priority: t.Priority,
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
		_, unknown := errors.AsType[*toml.StrictMissingError](err)
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
		}
		problem := `it cannot be read; text goes in quotes, and a list in brackets, as in after = ["T1"]`
		if unknown {
			problem = "there is no such option; the options are goal, after, files, agent, model, mode, context and priority"
		}
		return ext.NewTask{}, ext.Errorf(ext.Invalid, "line %d: %s", line, problem)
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
