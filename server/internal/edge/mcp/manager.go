package mcp

import (
	"context"

	ext "lanehand/protocol-ext"
)

// proposal is ext.Proposal, described for the agent.
type proposal struct {
	Do       string   `json:"do" jsonschema:"add, size, after, priority, retry, keep, duplicate or answer"`
	Task     string   `json:"task" jsonschema:"a task's id; for add, a label that later changes can name in after"`
	Prompt   string   `json:"prompt,omitempty"`
	Files    []string `json:"files,omitempty"`
	After    []string `json:"after,omitempty"`
	Priority int      `json:"priority,omitempty"`
	Of       string   `json:"of,omitempty" jsonschema:"the task that a duplicate repeats, or the decision that answers"`
	Reason   string   `json:"reason" jsonschema:"a few words for the user"`
}

// managerTools are offered to the Manager's agent alone.
func managerTools(t *toolbox) {
	addReader(t, "manager_read", "Read one task in full, or with no task the whole board in brief.",
		func(ctx context.Context, api ext.Client, in struct {
			Task string `json:"task,omitempty"`
		}) (string, error) {
			note, err := ext.ManagerRead.Call(ctx, api, ext.TaskRef{ID: in.Task})
			return note.Text, err
		})
	addTool(t, "manager_propose",
		"Propose changes to tasks. They are checked now, and made together when your turn ends.",
		func(ctx context.Context, api ext.Client, in struct {
			Changes []proposal `json:"changes"`
		}) (string, error) {
			var all ext.Proposals
			for _, change := range in.Changes {
				all.Changes = append(all.Changes, ext.Proposal(change))
			}
			_, err := ext.ManagerPropose.Call(ctx, api, all)
			return "Accepted.", err
		})
	addTool(t, "manager_ask", "Ask the user something, and end your turn. You get the job again with the answer.",
		func(ctx context.Context, api ext.Client, in struct {
			Question string `json:"question"`
		}) (string, error) {
			_, err := ext.ManagerAsk.Call(ctx, api, ext.AgentNote{Text: in.Question})
			return "Asked. End your turn.", err
		})
}
