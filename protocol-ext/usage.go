package ext

import "cmp"

// Plus adds what was consumed. A figure stays unknown until one side gives it. The context is u's.
func (u Usage) Plus(more Usage) Usage { return u.combine(more, 1) }

// Since is what was consumed after an earlier reading.
func (u Usage) Since(earlier Usage) Usage {
	u.ContextUsed, u.ContextSize = nil, nil
	return u.combine(earlier, -1)
}

func (u Usage) combine(other Usage, sign int64) Usage {
	u.InputTokens, u.OutputTokens = sum(u.InputTokens, other.InputTokens, sign), sum(u.OutputTokens, other.OutputTokens, sign)
	u.CachedTokens, u.Cost = sum(u.CachedTokens, other.CachedTokens, sign), sum(u.Cost, other.Cost, float64(sign))
	u.AtLeast, u.Currency = u.AtLeast || other.AtLeast, cmp.Or(u.Currency, other.Currency)
	return u
}

func sum[N int64 | float64](a, b *N, sign N) *N {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + sign**b)
}

// Tokens is input and output together, as far as they are known.
func (u Usage) Tokens() int64 {
	return *cmp.Or(u.InputTokens, new(int64)) + *cmp.Or(u.OutputTokens, new(int64))
}
