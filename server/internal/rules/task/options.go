package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	ext "lanehand/protocol-ext"
)

// Modes are those that a task can run in.
var Modes = []ext.Mode{ext.ModePlan, ext.ModeManual, ext.ModeAsk, ext.ModeAuto, ext.ModeUnrestricted}

// Contexts are the conversations that a task can run in.
var Contexts = []ext.Choice{
	{ID: string(ext.ContextNew), Name: "New session", Description: "Knows nothing of earlier tasks, and costs least"},
	{ID: string(ext.ContextReuse), Name: "Reuse the session", Description: "Goes on from the queue's last task"},
	{ID: string(ext.ContextCompact), Name: "Compact, then reuse", Description: "For a session that has grown long"},
}

// WithDefaults fills in the mode and the context, where they are absent.
func WithDefaults(o ext.TaskOptions) ext.TaskOptions {
	o.Mode, o.Context = cmp.Or(o.Mode, ext.ModeAuto), cmp.Or(o.Context, ext.ContextNew)
	return o
}

// Check refuses a prompt or options that no task could run with.
func (t *Task) Check() error {
	o := WithDefaults(t.Options)
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return ext.Errorf(ext.Invalid, "the task has no text; its first line is the title")
	case !slices.Contains(Modes, o.Mode):
		return ext.Errorf(ext.Invalid, "a task cannot run in mode %q; choose one of: plan, manual, ask, auto, unrestricted", o.Mode)
	case !slices.ContainsFunc(Contexts, func(c ext.Choice) bool { return c.ID == string(o.Context) }):
		return ext.Errorf(ext.Invalid, "there is no context %q; choose one of: new, reuse, compact", o.Context)
	}
	for _, pattern := range o.Files {
		if !doublestar.ValidatePattern(pattern) {
			return ext.Errorf(ext.Invalid, "the files pattern %q is malformed", pattern)
		}
	}
	return ext.CheckText("the task's text", t.Prompt)
}
