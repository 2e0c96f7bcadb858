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
	// Cost is in US dollars.
	Cost *float64
	// AtLeast marks token counts that cover only part of the turn.
	AtLeast bool
}

// Metering says how to read one agent's token counts.
type Metering struct {
	// Scope is what the counts in a prompt's reply cover: "turn", "last_call" or "process".
	Scope string
}

// meter turns running totals into amounts for a turn.
type meter struct {
	reloaded         bool
	cost, costBefore *float64
	total            tokens
}

type tokens struct{ input, output, cached int64 }

func (m *meter) observe(_ Metering, update gjson.Result) {
	if cost := update.Get("cost"); cost.Get("currency").Str == "USD" {
		m.cost = new(cost.Get("amount").Float())
	}
}

func (m *meter) endTurn(metering Metering, reply gjson.Result, calls int) (usage Usage) {
	if m.cost != nil {
		usage.Cost = new(*m.cost)
		if m.costBefore != nil && *m.costBefore <= *m.cost {
			*usage.Cost -= *m.costBefore
		}
		m.costBefore = m.cost
	}
	counts := reply.Get("usage")
	if !counts.Get("inputTokens").Exists() {
		return usage
	}
	spent := tokens{counts.Get("inputTokens").Int(), counts.Get("outputTokens").Int(), counts.Get("cachedReadTokens").Int()}
	if metering.Scope == "process" {
		spent, m.total = tokens{spent.input - m.total.input, spent.output - m.total.output, spent.cached - m.total.cached}, spent
	}
	usage.Input, usage.Output, usage.Cached = &spent.input, &spent.output, &spent.cached
	usage.AtLeast = metering.Scope == "last_call" && calls > 0
	return usage
}
