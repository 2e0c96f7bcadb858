package agents

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"lanehand/agents/internal/wire"
)

// Result is how a turn ended.
type Result struct {
	Stop  Stop
	Usage Usage
	// Cursor names the end of the turn, for ForkSession. It is "" if the agent cannot fork there.
	Cursor string
}

// Stop is why a turn ended.
type Stop string

// The reasons for a turn to end.
const (
	StopFinished  Stop = "end_turn"
	StopCancelled Stop = "cancelled"
	// StopDenied is the end of a turn that the agent gave up because a request was denied.
	StopDenied      Stop = "denied"
	StopMaxTokens   Stop = "max_tokens"
	StopMaxRequests Stop = "max_turn_requests"
	StopRefused     Stop = "refusal"
)

// turn is one prompt under way. Agent.mu guards it.
type turn struct {
	// ctx ends when the turn is cancelled or over, and settles its permission requests.
	ctx    context.Context
	cancel func()
	denied bool
	// closing is the last piece of the answer. An error that is given as text comes in one piece.
	closing string
}

// Prompt runs one turn. Ending ctx is the same as Cancel: the result is StopCancelled, not an error.
func (a *Agent) Prompt(ctx context.Context, prompt Prompt) (Result, error) {
	blocks, err := a.blocks(prompt)
	if err != nil {
		return Result{}, err
	}
	t, stance, err := a.beginTurn(ctx)
	if err != nil {
		return Result{}, err
	}
	reply := wire.Reply{Err: a.SetStance(t.ctx, stance)}
	if reply.Err == nil && t.ctx.Err() == nil {
		reply = a.await(t, acp.PromptRequest{SessionId: acp.SessionId(a.SessionID()), Prompt: blocks})
	}
	cancelled := t.ctx.Err() != nil
	t.cancel()

	result := Result{Stop: Stop(reply.Result.Get("stopReason").Str)}
	var cursor string
	a.deliver(func() []Event {
		result.Usage = a.session.meter.endTurn(a.profile.Usage, reply.Result, len(a.session.calls))
		cursor = a.session.cursor
		a.turn, a.afterwards = nil, nil
		if !cancelled {
			a.afterwards = &turn{ctx: a.alive}
		}
		return append(a.recordedTodos(), a.session.settleCalls()...)
	})
	switch {
	case cancelled:
		result.Stop = StopCancelled
	case reply.Err != nil:
		return result, a.explain(reply.Err)
	case result.Stop == StopCancelled && t.denied:
		result.Stop = StopDenied
	case result.Stop == StopFinished:
		err = a.errorInText(t.closing)
	}
	// A turn that was cut short may have named only its own start.
	if err == nil && result.Stop == StopFinished {
		result.Cursor = cursor
	}
	return result, err
}

func (a *Agent) beginTurn(ctx context.Context) (*turn, Stance, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.session.id == "" {
		return nil, "", errors.New("the agent has no session; call NewSession or LoadSession first")
	}
	if a.turn != nil {
		return nil, "", errors.New("the agent is in the middle of a turn; wait for it or cancel it")
	}
	a.turn = &turn{}
	a.turn.ctx, a.turn.cancel = context.WithCancel(ctx)
	a.session.replaying = false
	a.session.cursor, a.session.left = "", nil
	return a.turn, a.session.stance, nil
}

func (a *Agent) await(t *turn, request acp.PromptRequest) wire.Reply {
	replied := a.conn.Request(t.ctx, acp.AgentMethodSessionPrompt, request)
	select {
	case reply := <-replied:
		return reply
	case <-t.ctx.Done():
	}
	// An agent that ignores the cancel could go on writing after we have called the turn over.
	giveUp := time.AfterFunc(a.launch.CancelGrace, a.process.Stop)
	defer giveUp.Stop()
	_ = a.conn.Notify(a.alive, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: request.SessionId})
	reply := <-replied
	if errors.Is(reply.Err, wire.ErrClosed) {
		<-a.done
	}
	return reply
}

// Cancel asks the running turn, if any, to stop, and withdraws its permission requests. Prompt returns once the
// agent has stopped. An agent that does not stop within Launch.CancelGrace is ended; see Done.
func (a *Agent) Cancel() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turn != nil {
		a.turn.cancel()
	}
}

func (s *session) settleCalls() (events []Event) {
	s.left = map[string]*call{}
	for _, id := range slices.Sorted(maps.Keys(s.calls)) {
		if open := s.calls[id].ToolCall; open.Status == Pending || open.Status == InProgress {
			s.left[id] = s.calls[id]
			open.Status = Cancelled
			events = append(events, open)
		}
	}
	clear(s.calls)
	return events
}

// CompactCommand is the prompt that makes the agent shorten its conversation, or "" if it has none.
func (a *Agent) CompactCommand() string {
	if a.profile.Compact == "" && slices.ContainsFunc(a.Commands(), func(c Command) bool { return c.Name == "compact" }) {
		return "/compact"
	}
	return a.profile.Compact
}
