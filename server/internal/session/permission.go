package session

import (
	"context"
	"fmt"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
)

// Permit implements agents.Handler.
func (l *listener) Permit(ctx context.Context, request agents.Permission) agents.Decision {
	decision, why := l.session.decide(ctx, request)
	l.writer.Tool(request.ID, func(card *ext.ToolCall) {
		if card.Status == "" {
			*card = toolCard(request.ToolCall)
		}
		card.Decision = why
	})
	return decision
}

func (s *Session) decide(ctx context.Context, request agents.Permission) (agents.Decision, string) {
	s.asking.Lock()
	defer s.asking.Unlock()
	switch mode := s.Mode(); {
	case mode == ext.ModeUnrestricted || mode != ext.ModeChat && request.Kind == agents.KindRead:
		return agents.Allow, fmt.Sprintf("Allowed by %s mode", mode)
	case mode.ReadOnly():
		return agents.Deny, fmt.Sprintf("Denied by %s mode", mode)
	}
	card := toolCard(request.ToolCall)
	s.setState(ext.SessionAsking, card.Title)
	defer s.setState(ext.SessionRunning, "")
	answer, err := s.m.Questions.Ask(ctx, ext.Question{
		Kind: ext.AskPermission, Session: s.id, Tool: &card,
		Text:    fmt.Sprintf("%s asks to: %s", s.View().AgentName, card.Title),
		Options: []ext.Option{{Reply: ext.ReplyAllow, Label: "Allow"}, {Reply: ext.ReplyDeny, Label: "Deny"}},
	})
	switch {
	case err != nil:
		return agents.Deny, "Withdrawn"
	case answer.Reply == ext.ReplyAllow:
		return agents.Allow, "Allowed by you"
	default:
		return agents.Deny, "Denied by you"
	}
}
