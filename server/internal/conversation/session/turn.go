package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/secret"
)

// keptReply bounds the last message as it is kept outside the transcript.
const keptReply = 64 << 10

// Turn is one under way. Its state and detail belong to the session's lock.
type Turn struct {
	turn
	Session *Session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	writer  *transcript.Writer
	state   ext.SessionState
	detail  string
	started time.Time
	// prompted is true while the agent works on a prompt.
	prompted bool
	// unhurried ends when another prompt waits for the turn.
	unhurried context.Context
	hurry     context.CancelFunc
	// began is the mode at its start, which decided its sandbox and its hold on the checkout.
	began ext.Mode
	// denials wait to be explained to the agent, and advances for their calls. calls has the latest card of each of our tools.
	denials  []denial
	advances []advance
	calls    map[string]string
	// edits has, by card, the arguments that ran in place of the agent's.
	edits       map[string]string
	toldOfStash bool
	// reaching has the calls under way in which the model, and not the agent's own program, may want a host.
	reaching map[string]bool
	// longCalls are those that go on with nobody waiting, by their tool and arguments.
	longCalls map[string]*longCall
}

// start runs the active turn, and those that follow it, on the session's goroutine. The caller holds the lock.
func (s *Session) start() {
	first := s.begin()
	s.m.driving.Add(1)
	drive := func() {
		defer s.m.driving.Add(-1)
		for t := first; t != nil; {
			result, err := s.conduct(t)
			t = s.finish(t, result, err)
		}
	}
	if !s.m.spawn(drive) {
		go drive() // its context has ended, so this only records the interruption
	}
}

func (s *Session) begin() *Turn {
	t := &Turn{turn: *s.record.Active, Session: s, writer: s.writer, state: ext.SessionStarting, started: time.Now()}
	t.calls, t.edits, t.reaching = map[string]string{}, map[string]string{}, map[string]bool{}
	t.longCalls = map[string]*longCall{}
	t.began = cmp.Or(t.Mode, s.record.Mode)
	t.ctx, t.cancel = context.WithCancelCause(ext.WithCaller(s.m.ctx, s.agentCaller()))
	t.unhurried, t.hurry = context.WithCancel(t.ctx)
	if len(s.record.Waiting) > 0 {
		t.hurry()
	}
	t.writer.BeginTurn(t.Number, t.Text, t.Summary, t.Attachments)
	s.running = t
	s.record.Todos = stalled(s.record.Todos)
	return t
}

func (s *Session) conduct(t *Turn) (result agents.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.m.Log.Error("panic", zap.String("session", s.id), zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("the turn hit a bug in Lanehand (%v); the log has the details", cause)
		}
	}()
	return s.m.Conductor.Conduct(t)
}

func (s *Session) markSent(t *Turn, agent *link) (agents.Prompt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := t.prompt()
	if t.ctx.Err() != nil {
		return next, context.Cause(t.ctx)
	}
	t.state, t.detail = ext.SessionRunning, ""
	return next, s.save(t.ctx, "turn/send", func(r *record) {
		r.Active, r.AgentSession = &turn{Request: t.Request, Number: t.Number, Sent: true}, agent.SessionID()
		r.Cursor, r.Forking = "", false
		if !t.isCommand() {
			next.Text, r.Preface = strings.Join(append(r.Preface[:len(r.Preface):len(r.Preface)], next.Text), "\n\n"), nil
			next.Text += r.tellMode(t.began) + r.tellRegimen(t.began)
		}
	})
}

// finish records how a turn ended, and returns the next one.
func (s *Session) finish(t *Turn, ended agents.Result, failure error) *Turn {
	result := ext.TurnResult{Session: s.id, Turn: t.Number, Reply: prompt.Clip(t.writer.Reply(), keptReply)}
	var notice ext.Notice
	result.Outcome, notice = outcomeOf(context.Cause(t.ctx), ended.Stop, failure)
	if refusal, ok := errors.AsType[*agents.Error](failure); ok && !refusal.Resets.IsZero() {
		result.Resets = refusal.Resets.UnixMilli()
	}
	t.cancel(nil)
	if notice.Text != "" {
		t.writer.Notice(notice)
	}
	if notice.Level == ext.LevelError {
		result.Error = secret.Hide(notice.Text)
	}
	stored := t.writer.EndTurn()
	s.m.noteOutcome(s.View(), result, t.started)

	s.mu.Lock()
	defer s.mu.Unlock()
	result.Changes, _ = s.m.Conductor.Reviewable(s.id, s.record.Dir)
	// After a turn that did not get to its end, follow-ups would only fail too, or build on nothing.
	over := result.Outcome == ext.TurnDone || result.Outcome == ext.TurnCancelled
	s.running, s.driving = nil, len(s.record.Waiting) > 0 && over
	stored = cmp.Or(stored, s.save(t.ctx, "turn/end", func(r *record) {
		r.Last, r.Remedy, r.Usage = result, notice.Remedy, addUsage(r.Usage, ended.Usage)
		if over {
			r.advance()
		}
	}))
	if stored != nil {
		s.m.Log.Error("cannot store the end of a turn", zap.String("session", s.id), zap.Error(stored))
		result.Outcome, result.Error = ext.TurnFailed, "the end of the turn is not recorded, though what the agent wrote is in its files: "+stored.Error()
		s.driving = false
		s.publish()
	}
	s.m.Log.Info("turn ended", zap.String("session", s.id), zap.Int("turn", t.Number), zap.String("outcome", string(result.Outcome)))
	s.settle(result)
	if s.driving {
		return s.begin()
	}
	for _, waiting := range s.record.Waiting {
		s.wake(s.heldUp(waiting.Number))
	}
	s.releaseWhenIdle()
	return nil
}

var shortfalls = map[agents.Stop]string{
	agents.StopMaxTokens:   "The agent stopped at its limit for one answer. Tell it to go on.",
	agents.StopMaxRequests: "The agent stopped at its limit of steps for one turn. Tell it to go on.",
	agents.StopRefused:     "The agent refused this request.",
}

func outcomeOf(cause error, stop agents.Stop, failure error) (ext.Outcome, ext.Notice) {
	failed := func(remedy ext.Remedy) ext.Notice {
		return ext.Notice{Level: ext.LevelError, Text: failure.Error(), Remedy: remedy}
	}
	switch {
	case errors.Is(cause, errShutdown) && stop != agents.StopFinished:
		return ext.TurnInterrupted, ext.Notice{}
	case errors.Is(cause, errCancelled) && stop != agents.StopFinished, errors.Is(failure, errCancelled), stop == agents.StopCancelled:
		return ext.TurnCancelled, ext.Notice{Level: ext.LevelInfo, Text: "Cancelled."}
	case errors.Is(failure, agents.ErrUsageLimit):
		return ext.TurnLimited, failed(ext.RemedySwitch)
	case errors.Is(failure, agents.ErrNotFound), errors.Is(failure, agents.ErrSignedOut), ext.CodeOf(failure) == ext.NeedsSetup:
		return ext.TurnFailed, failed(ext.RemedySetup)
	case errors.Is(failure, agents.ErrReload):
		return ext.TurnFailed, failed(ext.RemedyClear)
	case failure != nil:
		return ext.TurnFailed, failed("")
	case shortfalls[stop] != "":
		return ext.TurnFailed, ext.Notice{Level: ext.LevelError, Text: shortfalls[stop]}
	case stop == agents.StopDenied:
		return ext.TurnDone, ext.Notice{Level: ext.LevelInfo, Text: "The agent stopped after the denial. Tell it how to go on."}
	default:
		return ext.TurnDone, ext.Notice{}
	}
}

func (s *Session) setState(state ext.SessionState, detail string) {
	s.note(func(*record) {
		if s.running != nil {
			s.running.state, s.running.detail = state, detail
		}
	})
}
