package agents

import (
	"context"
	"encoding/json"

	"github.com/coder/acp-go-sdk"
)

// CanSteer tells whether the agent takes a message in the middle of a turn.
func (a *Agent) CanSteer() bool { return a.hello.Get("_meta.steering.supported").Bool() }

// Steer gives the running turn a message, which the model gets after its present step. It is false if the agent has not
// taken it, as when the turn has just ended.
func (a *Agent) Steer(ctx context.Context, prompt Prompt) (bool, error) {
	a.mu.Lock()
	running, id := a.turn != nil, a.session.id
	a.mu.Unlock()
	if !running || !a.CanSteer() {
		return false, nil
	}
	blocks, err := a.blocks(prompt)
	if err != nil {
		return false, err
	}
	// Without this an idle agent would start a turn that nobody watches.
	onlyInTurn := acp.Meta{"steering": json.RawMessage(`{"idleBehavior": "promptRequired"}`)}
	reply, err := a.call(ctx, "_session/steering", acp.PromptRequest{SessionId: id, Prompt: blocks, Meta: onlyInTurn})
	return err == nil && reply.Get("outcome").Str == "injected", nil
}
