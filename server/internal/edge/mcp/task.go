package mcp

import (
	"context"

	ext "lanehand/protocol-ext"
)

func taskTools(t *toolbox) {
	addTool(t, "task_report", "End your task. Call it last, once the work is done or cannot be done.",
		func(ctx context.Context, api ext.Client, in struct {
			Summary string `json:"summary" jsonschema:"what you changed and why, for the reviewer; the first sentence can become the commit's subject"`
			Outcome string `json:"outcome,omitempty" jsonschema:"done (default), or blocked if you could not do it; then say why"`
		}) (string, error) {
			_, err := ext.TaskReport.Call(ctx, api, ext.AgentReport{Text: in.Summary, Outcome: ext.TaskOutcome(in.Outcome)})
			return "Reported. End your turn.", err
		})
	addTool(t, "task_ask",
		"Stop your task with a question that only the user can answer. The answer comes as a new prompt.",
		func(ctx context.Context, api ext.Client, in struct {
			Question string `json:"question"`
		}) (string, error) {
			_, err := ext.TaskAsk.Call(ctx, api, ext.AgentNote{Text: in.Question})
			return "Asked. End your turn.", err
		})
	addTool(t, "task_file",
		"File a problem that is outside your present work as a draft task, instead of working on it.",
		func(ctx context.Context, api ext.Client, in struct {
			Title   string `json:"title"`
			Details string `json:"details,omitempty" jsonschema:"where it is, and what is wrong"`
		}) (string, error) {
			filed, err := ext.TaskFile.Call(ctx, api, ext.AgentNote{Text: in.Title + "\n\n" + in.Details})
			return "Filed as " + filed.ID + ".", err
		})
}
