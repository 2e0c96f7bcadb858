package session

import (
	"context"
	"fmt"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// longCall is a call of one of our tools. Some agents give a call up after five minutes, so one that takes about that long
// is answered early, and goes on. The same call again waits for it once more.
type longCall struct {
	cancel context.CancelFunc
	began  time.Time
	// result and err are set before done closes.
	done   chan struct{}
	result ext.ToolResult
	err    error
}

// UseTool runs a tool for the session's agent, if the rules or the user allow it.
func (s *Session) UseTool(ctx context.Context, call ext.ToolArguments) (ext.ToolResult, error) {
	key := call.Name + " " + canonical(call.Input)
	var running *longCall
	var turn *Turn
	s.duringTurn(func(t *Turn) {
		turn, running = t, t.longCalls[key]
		delete(t.longCalls, key)
	})
	if turn == nil {
		return s.useTool(ctx, call)
	}
	resumed := running != nil
	if !resumed {
		running = s.beginCall(ctx, call)
	}
	select {
	case <-running.done:
	case <-ctx.Done():
		running.cancel()
		<-running.done
	case <-time.After(s.m.CallLasts):
		s.note(func(*record) { turn.longCalls[key] = running })
		return ext.ToolResult{MCP: "{}", Note: prompt.Render("call-goes-on", call.Name)}, nil
	}
	if resumed {
		running.result.Note += fmt.Sprintf("This call began %v ago, and may not have seen later edits.\n\n", time.Since(running.began).Round(time.Second))
	}
	return running.result, running.err
}

// beginCall runs it on a goroutine that ends with the turn at the latest.
func (s *Session) beginCall(ctx context.Context, call ext.ToolArguments) *longCall {
	running := &longCall{began: time.Now(), done: make(chan struct{})}
	ctx, running.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(running.done)
		defer running.cancel()
		defer func() {
			if cause := recover(); cause != nil {
				running.err = fmt.Errorf("%s hit a bug in Lanehand: %v", call.Name, cause)
			}
		}()
		running.result, running.err = s.useTool(ctx, call)
	}()
	return running
}
