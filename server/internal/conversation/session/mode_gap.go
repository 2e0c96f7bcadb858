package session

import (
	"context"
	"fmt"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/permit"
)

// warnOfGap comes before a turn's work, once for each agent and mode of a session. Its error cancels the turn.
func (s *Session) warnOfGap(t *Turn) error {
	space, profile, err := s.profile()
	if err != nil {
		return err
	}
	env, mode := s.Scope().Env, s.Mode()
	gap := profile.Gaps[string(mode)]
	// An agent that we have not tested may well ask before it writes. A mere doubt is not worth a question.
	doubt := false
	if _, missing := space.FindSandbox(); missing != nil && gap == "" && mode.ReadOnly() && profile.Support != agents.Tested {
		gap, doubt = fmt.Sprintf("Nothing stops it from writing without asking, as %v.", missing), true
	}
	warning := fmt.Sprintf("On %s, %s mode is broader than Lanehand defines it. %s", profile.Name, mode, gap)
	s.mu.Lock()
	known := s.warned == warning
	s.mu.Unlock()
	if gap == "" || known || permit.Dismissed(env, warning) {
		return nil
	}
	if doubt || !s.m.Attended() {
		t.writer.Notice(ext.Notice{Level: ext.LevelWarning, Text: warning})
	} else if err := s.offerToCancel(t, warning); err != nil {
		return err
	}
	s.note(func(*record) { s.warned = warning })
	return nil
}

func (s *Session) offerToCancel(t *Turn, warning string) error {
	env := s.Scope().Env
	s.setState(ext.SessionAsking, warning)
	defer s.setState(ext.SessionStarting, "")
	answer, err := s.m.Questions.AskAnd(t.ctx, ext.Question{Kind: ext.AskToProceed, Session: s.id, Task: s.Task(), Text: warning, Options: []ext.Option{
		{Reply: ext.ReplyAllow, Label: "Go on"}, {Reply: ext.ReplyAlways, Label: "Go on, and do not warn again"}, {Reply: ext.ReplyDeny, Label: "Cancel"},
	}}, func(_ context.Context, answer ext.Answer) error {
		if answer.Reply == ext.ReplyAlways {
			return permit.Dismiss(env, warning)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.m.History.Add(ext.Decision{Session: s.id, Action: warning, Allowed: answer.Reply != ext.ReplyDeny, By: byUser})
	if answer.Reply == ext.ReplyDeny {
		_, _ = s.Cancel(t.ctx)
		return errCancelled
	}
	return nil
}
