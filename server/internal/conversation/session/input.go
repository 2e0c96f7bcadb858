package session

import (
	"context"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/secret"
)

// Ask implements agents.Handler.
func (l *listener) Ask(ctx context.Context, asked agents.Question) string {
	s := l.session
	// Nobody watches a turn that Lanehand has asked for itself, as for a commit message.
	unwatched := s.ForManager()
	s.duringTurn(func(t *Turn) { unwatched = unwatched || t.Summary != "" && t.began.ReadOnly() && s.record.Task == "" })
	if unwatched {
		return ""
	}
	question := ext.Question{
		Kind: ext.AskInput, Session: s.id, Task: s.Task(), Text: secret.Hide(asked.Text),
		Options: []ext.Option{{Reply: ext.ReplyText, Label: "Answer"}, {Reply: ext.ReplyDeny, Label: "Skip", Word: "skip"}},
	}
	for _, choice := range asked.Choices {
		question.Choices = append(question.Choices, ext.Choice(choice))
	}
	if asked.Several {
		question.Text += "\nYou can give several, with commas between them."
	}
	defer s.waitOnUser(oneLine(asked.Text))()
	answer, _ := s.m.Questions.AskAnd(ctx, question, func(_ context.Context, answer ext.Answer) error {
		if answer.Reply != ext.ReplyText {
			return nil
		}
		if err := asked.Check(strings.TrimSpace(answer.Text)); err != nil {
			return ext.Errorf(ext.Invalid, "%v", err)
		}
		return nil
	})
	if answer.Reply != ext.ReplyText {
		return ""
	}
	return strings.TrimSpace(answer.Text)
}
