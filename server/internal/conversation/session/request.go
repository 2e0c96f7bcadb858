package session

import (
	"cmp"
	"fmt"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// maxPromptBytes counts a prompt's text and that of its attachments, and again all the prompts that wait in a session.
const maxPromptBytes = 8 << 20

// Request is something to say to a session's agent.
type Request struct {
	Text string `json:"text"`
	// Summary is shown in place of a prompt that Lanehand wrote.
	Summary     string           `json:"summary,omitzero"`
	Attachments []ext.Attachment `json:"attachments,omitzero"`
	// Mode replaces the session's for this turn alone.
	Mode ext.Mode `json:"mode,omitzero"`
	// Check tells the checks what the turn is to achieve.
	Check string `json:"check,omitzero"`
	// Again tells the agent that it may have had the request before.
	Again bool `json:"again,omitzero"`
}

func (r Request) label() string { return cmp.Or(r.Summary, r.Text) }

func (r Request) size() int {
	size := len(r.Text)
	for _, attachment := range r.Attachments {
		size += len(attachment.Text)
	}
	return size
}

func (r Request) check() error {
	if r.size() > maxPromptBytes {
		return ext.Errorf(ext.Invalid, "the prompt is over the limit of %d MiB; name files instead of quoting them", maxPromptBytes>>20)
	}
	if strings.TrimSpace(r.Text) == "" {
		return ext.Errorf(ext.Invalid, "the prompt is empty")
	}
	return nil
}

// isCommand reports whether it is one of the agent's slash commands, which must come first in a prompt of its own.
func (r Request) isCommand() bool { return strings.HasPrefix(r.Text, "/") }

// prompt is the request as the agent gets it.
func (r Request) prompt() agents.Prompt {
	next := agents.Prompt{Text: r.Text}
	if r.Again && !r.isCommand() {
		next.Text = prompt.Render("resume-unanswered", r.Text)
	}
	for _, attachment := range r.Attachments {
		if attachment.StartLine > 0 {
			next.Text += fmt.Sprintf("\n\n(%s, lines %d to %d)", attachment.Path, attachment.StartLine, attachment.EndLine)
		}
		next.Files = append(next.Files, agents.File{Path: attachment.Path, Text: attachment.Text})
	}
	return next
}
