package session

import (
	"errors"
	"time"

	"lanehand/agents"
	"lanehand/server/internal/rules/prompt"
)

// overloadTries is how often a turn is taken up again when the model's service is busy. Each pause is four times the last.
const overloadTries = 4

// prompt sends one, and outwaits an overload. The agent has the prompt by then, so it is only told to go on.
func (s *Session) prompt(t *Turn, agent *link, text agents.Prompt) (agents.Result, error) {
	result, err := s.promptOnce(t, agent, text)
	for try, pause := 0, s.m.OverloadPause; try < overloadTries && errors.Is(err, agents.ErrOverloaded); try, pause = try+1, 4*pause {
		t.Notice(warning("The model's service is overloaded. Lanehand tries again in %v.", pause))
		select {
		case <-time.After(pause):
		case <-t.ctx.Done():
			return agents.Result{Stop: agents.StopCancelled, Usage: result.Usage}, nil
		}
		s.note(func(r *record) { r.Usage = addUsage(r.Usage, result.Usage) })
		result, err = s.promptOnce(t, agent, agents.Prompt{Text: prompt.Render("resume", nil)})
	}
	return result, err
}

func (s *Session) promptOnce(t *Turn, agent *link, text agents.Prompt) (agents.Result, error) {
	s.note(func(r *record) {
		t.prompted = true
		if !t.isCommand() {
			r.notePrompt(text.Text)
		}
	})
	result, err := agent.Prompt(t.ctx, text)
	s.note(func(r *record) { t.prompted, r.Cursor = false, result.Cursor })
	return result, err
}
