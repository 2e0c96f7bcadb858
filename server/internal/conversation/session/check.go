package session

import (
	"context"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/secret"
)

// Check looks at what a conversation's turn has done, once the agent has finished. ctx is the agent's, and ends with the turn.
type Check func(ctx context.Context, round Round) (Finding, error)

// Round is one attempt of an agent at a request.
type Round struct {
	Session *Session
	Request Request
	// Number counts from 1.
	Number int
}

// Finding is what a check makes of a round.
type Finding struct {
	// Notice is for the user.
	Notice ext.Notice
	// Feedback, if any, is the prompt for another round. It is the check's to bound their number.
	Feedback string
}

// runChecked runs a turn, and further rounds of it for as long as a check has feedback. A task makes its own checks.
func (s *Session) runChecked(t *running) (agents.Result, error) {
	request, release := t.Request, func() {}
	defer func() { release() }()
	for round := 1; ; round++ {
		t.prepare = func(ctx context.Context) {
			if round == 1 {
				if !t.began.ReadOnly() && s.Task() == "" {
					release = s.m.Checkouts.Occupy(s.id)
				}
				s.m.Prepare(ctx, Round{Session: s, Request: request, Number: round})
			}
		}
		result, err := s.run(t)
		if err != nil || result.Stop != agents.StopFinished || t.began.ReadOnly() || s.Task() != "" {
			return result, err
		}
		feedback := s.check(t, Round{Session: s, Request: request, Number: round})
		if t.ctx.Err() != nil {
			result.Stop, feedback = agents.StopCancelled, ""
		}
		if feedback == "" {
			return result, nil
		}
		s.note(func(r *record) {
			r.Usage, t.Request = addUsage(r.Usage, result.Usage), Request{Text: feedback, Mode: t.Mode, Check: t.Check}
		})
		t.writer.BeginTurn(t.Number, feedback, "", nil)
	}
}

func (s *Session) check(t *running, round Round) (feedback string) {
	s.setState(ext.SessionRunning, "checking the result")
	for _, check := range s.m.Checks {
		found, err := check(t.ctx, round)
		if err != nil && t.ctx.Err() == nil {
			found.Notice = ext.Notice{Level: ext.LevelWarning, Text: "The result could not be checked: " + err.Error()}
		}
		if found.Notice.Text != "" {
			t.writer.Notice(found.Notice)
		}
		if found.Feedback != "" {
			return secret.Hide(found.Feedback)
		}
	}
	return ""
}

// tellRegimen returns what goes with the first prompt under which the agent may write.
func (r *record) tellRegimen(mode ext.Mode) string {
	if r.ToldRegimen || mode.ReadOnly() {
		return ""
	}
	r.ToldRegimen = true
	if text := prompt.Render("regimen", r.Regimen); text != "" {
		return "\n\n" + text
	}
	return ""
}

// Preapproved returns a context in which a check's own use of our tools asks nobody, except in manual mode.
func (s *Session) Preapproved(ctx context.Context) context.Context {
	if s.Mode() == ext.ModeManual {
		return ctx
	}
	return context.WithValue(ctx, admitted{}, true)
}
