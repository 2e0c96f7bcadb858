package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// ledger knows, from the calls that were made, which facts must hold and which must not. A fact is a line of work,
// which holds while it is wanted, or an owner's state, such as "j7 done".
//
// Calls overlap, and some are cut off. So a claim is only overruled by a certain one that began after it had ended.
type ledger struct {
	mu     sync.Mutex
	claims []claim
}

type claim struct {
	about        func(fact string) bool
	holds        bool
	certain      bool
	began, ended time.Time
}

// record notes what a call does if it takes effect.
func (l *ledger) record(r receipt, holds bool, about func(fact string) bool) {
	if r.refused {
		return
	}
	made := claim{about: about, holds: holds, certain: r.acknowledged, began: r.began, ended: r.ended}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.claims = append(l.claims, made)
}

// allow notes what a call may have done, even if it was acknowledged.
func (l *ledger) allow(r receipt, holds bool, about func(fact string) bool) {
	r.acknowledged = false
	l.record(r, holds, about)
}

// blur notes that a call may have turned facts either way.
func (l *ledger) blur(r receipt, about func(fact string) bool) {
	l.allow(r, true, about)
	l.allow(r, false, about)
}

// must reports whether a fact certainly holds or, given false, certainly does not.
func (l *ledger) must(fact string, holds bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	claims := slices.DeleteFunc(slices.Clone(l.claims), func(c claim) bool { return !c.about(fact) })
	known := false
	for _, c := range claims {
		overruled := slices.ContainsFunc(claims, func(later claim) bool {
			return later.certain && later.began.After(c.ended)
		})
		if !overruled && c.holds != holds {
			return false
		}
		known = known || c.certain
	}
	return known
}

func exactly(facts ...string) func(string) bool {
	return func(fact string) bool { return slices.Contains(facts, fact) }
}

func linesOf(owner string) func(string) bool {
	return func(fact string) bool { return modelLine.MatchString(fact) && ownerOfLine(fact) == owner }
}

func notesOf(owner string) func(string) bool {
	return func(fact string) bool { return strings.HasPrefix(fact, owner+"n") }
}

func TestTheLedgerIsCertainOnlyOfWhatEveryOrderGives(t *testing.T) {
	t.Parallel()
	call := func(began, ended int64) receipt {
		return receipt{began: time.Unix(began, 0), ended: time.Unix(ended, 0), acknowledged: true}
	}
	cutOff := receipt{began: time.Unix(5, 0), ended: time.Unix(6, 0)}
	refused := receipt{began: time.Unix(5, 0), ended: time.Unix(6, 0), refused: true}
	for name, c := range map[string]struct {
		reject           receipt
		wanted, unwanted bool
	}{
		"before":      {call(1, 2), true, false},
		"overlapping": {call(2, 5), false, false},
		"after":       {call(5, 6), false, true},
		"cut off":     {cutOff, false, false},
		"refused":     {refused, true, false},
	} {
		var l ledger
		l.record(call(3, 4), true, exactly("j1a"))
		l.record(c.reject, false, exactly("j1a"))
		wanted := l.must("j1a", true)
		unwanted := l.must("j1a", false)
		if wanted != c.wanted || unwanted != c.unwanted {
			t.Errorf("a reject that is %s: wanted is %v, unwanted is %v", name, wanted, unwanted)
		}
	}
}
