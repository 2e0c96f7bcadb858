package agents

import "github.com/tidwall/gjson"

// Usage is what one turn consumed. Nil means that the agent does not tell.
type Usage struct {
	// Input counts every token sent to the model, those read from its cache included.
	Input *int64
	// Output counts every token that the model produced, reasoning included.
	Output *int64
	// Cached is the part of Input that was read from the cache.
	Cached *int64
	// Cost is in US dollars. After a reload it needs Agent.SetCostSoFar, or is unknown for one turn.
	Cost *float64
	// AtLeast marks token counts that cover only part of the turn.
	AtLeast bool
}

// Scope is what an agent's token counts cover.
type Scope string

// Most agents count the turn, in the prompt's reply. These are the others.
const (
	// ScopeLastCall is only the turn's last call of the model.
	ScopeLastCall Scope = "last_call"
	// ScopeProcess is everything since the process started.
	ScopeProcess Scope = "process"
	// ScopeUpdates is each call of the model, in the _meta of an update.
	ScopeUpdates Scope = "updates"
)

// meter turns what an agent reports into amounts for a turn.
type meter struct {
	// cost is the conversation's so far, and costBefore what it was when the turn began.
	cost, costBefore *float64
	// total is the running count under ScopeProcess, and under ScopeUpdates the turn's.
	total tokens
}

type tokens struct{ input, output, cached int64 }

// SetCostSoFar tells a reloaded session what its earlier turns cost, since agents report only the running total.
func (a *Agent) SetCostSoFar(dollars float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session.meter.costBefore = &dollars
}

// observe returns a Context event if the update holds one.
func (m *meter) observe(scope Scope, kind string, update gjson.Result) []Event {
	if kind == "usage_update" {
		if cost := update.Get("cost"); cost.Get("currency").Str == "USD" {
			m.cost = new(cost.Get("amount").Float())
		}
		return []Event{Context{Used: update.Get("used").Int(), Size: update.Get("size").Int()}}
	}
	if scope != ScopeUpdates {
		return nil
	}
	counts := update.Get("_meta.usage")
	if !counts.Exists() {
		return nil
	}
	call := readTokens(counts)
	m.total = tokens{m.total.input + call.input, m.total.output + call.output, m.total.cached + call.cached}
	return []Event{Context{Used: call.input + call.output}}
}

func (m *meter) endTurn(scope Scope, reply gjson.Result, calls int) Usage {
	usage := Usage{Cost: m.turnCost()}
	spent := readTokens(reply.Get("usage"))
	switch {
	case scope == ScopeUpdates:
		spent, m.total = m.total, tokens{}
	case scope == ScopeProcess && spent.input >= m.total.input:
		spent, m.total = tokens{spent.input - m.total.input, spent.output - m.total.output, spent.cached - m.total.cached}, spent
	}
	// No call of a model is free, so zeros mean that nothing was counted.
	if spent.input == 0 && spent.output == 0 {
		return usage
	}
	usage.Input, usage.Output = &spent.input, &spent.output
	if spent.cached > 0 || reply.Get("usage.cachedReadTokens").Type == gjson.Number {
		usage.Cached = &spent.cached
	}
	usage.AtLeast = scope == ScopeLastCall && calls > 0
	return usage
}

func (m *meter) turnCost() *float64 {
	now, before := m.cost, m.costBefore
	if now == nil {
		return nil
	}
	m.cost, m.costBefore = nil, now
	switch {
	case before == nil:
		return nil
	case *now < *before:
		// The agent has started counting again.
		return new(*now)
	}
	return new(*now - *before)
}

// readTokens goes by the total to tell whether cached and reasoning tokens are counted within the others or beside them.
func readTokens(counts gjson.Result) tokens {
	t := tokens{counts.Get("inputTokens").Int(), counts.Get("outputTokens").Int(), counts.Get("cachedReadTokens").Int()}
	cache, thought := t.cached+counts.Get("cachedWriteTokens").Int(), counts.Get("thoughtTokens").Int()
	switch counts.Get("totalTokens").Int() - t.input - t.output {
	case cache + thought:
		t.input, t.output = t.input+cache, t.output+thought
	case cache:
		t.input += cache
	case thought:
		t.output += thought
	}
	return t
}
