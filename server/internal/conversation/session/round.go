package session

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/secret"
)

// These are for the Conductor, which may give the agent several rounds within one turn.

// Context is the agent's, and ends with the turn.
func (t *Turn) Context() context.Context { return t.ctx }

// Unhurried is Context for work that should not keep the next prompt waiting. It ends as soon as there is one.
func (t *Turn) Unhurried() context.Context { return t.unhurried }

// Began is the mode at the turn's start.
func (t *Turn) Began() ext.Mode { return t.began }

// Reply is the agent's last message.
func (t *Turn) Reply() string { return prompt.Clip(t.writer.Reply(), keptReply) }

// Notice tells the user something, in the conversation.
func (t *Turn) Notice(notice ext.Notice) { t.writer.Notice(notice) }

// Say shows what the session is doing.
func (t *Turn) Say(state ext.SessionState, detail string) { t.Session.setState(state, detail) }

// Prompt runs one round. It starts the agent while prepare runs, and prompts it once both are ready.
func (t *Turn) Prompt(prepare func(context.Context) error) (result agents.Result, err error) {
	s := t.Session
	if err := s.warnOfGap(t); err != nil {
		return result, err
	}
	s.endVigil()
	var agent *link
	defer func() { s.keepVigil(t.Context()) }()
	ready, ctx := errgroup.WithContext(t.ctx)
	ready.Go(func() (err error) {
		agent, err = s.connect(ctx, t)
		return err
	})
	ready.Go(func() error { return prepare(ctx) })
	if err := ready.Wait(); err != nil {
		return result, err
	}
	// The snapshot may have found more that the sandbox must guard.
	if s.noteUnkept(t) != agent.terms.guarded && agent.terms.sandboxed {
		if agent, err = s.connect(t.ctx, t); err != nil {
			return result, err
		}
	}
	if err := s.renewSandbox(agent); err != nil {
		return result, err
	}
	first, err := s.markSent(t, agent)
	if err != nil {
		return result, err
	}
	defer s.notePrivateCommit(t, agent)
	return s.converse(t, agent, first)
}

// Again makes feedback the next round's prompt, after a round that used so much.
func (t *Turn) Again(feedback string, used agents.Usage) {
	feedback = secret.Hide(feedback)
	t.Session.note(func(r *record) {
		r.Usage = addUsage(r.Usage, used)
		t.Request = Request{Text: feedback, Mode: t.Mode, Check: t.Check}
	})
	t.writer.BeginTurn(t.Number, feedback, "", nil)
}

// noteUnkept tells the user of files that no snapshot holds, when those are news. It returns them as in terms.
func (s *Session) noteUnkept(t *Turn) (guarded string) {
	space, err := s.Workspace()
	if err != nil || t.began.ReadOnly() {
		return ""
	}
	text := space.DescribeUnkept()
	var news bool
	s.note(func(*record) { news, s.unkept = text != s.unkept, text })
	if news && text != "" {
		t.Notice(ext.Notice{Level: ext.LevelWarning, Text: text})
	}
	return guardedIn(space)
}

func guardedIn(space workspace.Workspace) string {
	if !space.Sandboxed() || space.Policy.Mode().ReadOnly() {
		return ""
	}
	return fmt.Sprint(space.Unkept())
}
