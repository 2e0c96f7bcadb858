package coverage

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// batch is the stored form of one project's run: what the world looked like, and which test depended on which part.
// It never changes once added to the history.
type batch struct {
	key  string
	size int64
	// Root is where it ran. Any checkout may use it.
	Root      string
	Project   string
	Revision  string
	Toolchain string
	// Content identifies all the Facts together.
	Content string
	// Tree is the checkout's fingerprint as the run began.
	Tree    string
	Facts   []fact
	Traces  []storedTrace
	Records []record
	// Outputs are the files that a process which could not be followed is taken to have written.
	Outputs []string
	// Plain says that no lines were followed. Took is how long the runner ran.
	Plain bool
	Took  time.Duration
	Cost  cost

	linked    sync.Once
	dependent dependents
	// users gives, for each name with a leading dot, the facts whose outlines use it. It is built on first need.
	usersMu sync.Mutex
	users   map[string][]int32
}

type record struct {
	Result
	Trace int32
	// Parts has the trace of each part, if the test has any. Trace leans on them, and on Rest for all else.
	Parts map[string]int32
	Rest  int32
}

// traces returns all that stand for the test, or for a part of it.
func (r *record) traces() []int32 {
	if len(r.Parts) == 0 {
		return []int32{r.Trace}
	}
	return slices.AppendSeq([]int32{r.Trace, r.Rest}, maps.Values(r.Parts))
}

// storedTrace is a Trace whose paths, lines and keys have become indexes.
type storedTrace struct {
	Sources []sourceHits
	Facts   []int32
	Leans   []int32
	Names   []string
	// Contends is set if it may get in the way of a test in another process.
	Contends bool
	// Doubt, if set, is why whatever depends on this trace is stale from the start.
	Doubt string
}

type sourceHits struct {
	Fact int32
	// Nodes are sorted, and include the ancestors of each.
	Nodes []int32
}

// dependents is a batch's traces, turned round.
type dependents struct {
	// ofFact lists the traces that name each fact; ofTrace, those that lean on each trace.
	ofFact  [][]dependent
	ofTrace [][]int32
	// ofName lists the traces that looked each name up.
	ofName map[string][]int32
}

type dependent struct {
	trace int32
	nodes []int32
}

func (b *batch) dependents() dependents {
	b.linked.Do(func() {
		d := dependents{ofFact: make([][]dependent, len(b.Facts)), ofTrace: make([][]int32, len(b.Traces))}
		d.ofName = map[string][]int32{}
		for i, t := range b.Traces {
			for _, name := range t.Names {
				d.ofName[name] = append(d.ofName[name], int32(i))
			}
			for _, s := range t.Sources {
				d.ofFact[s.Fact] = append(d.ofFact[s.Fact], dependent{int32(i), s.Nodes})
			}
			for _, f := range t.Facts {
				d.ofFact[f] = append(d.ofFact[f], dependent{trace: int32(i)})
			}
			for _, lean := range t.Leans {
				d.ofTrace[lean] = append(d.ofTrace[lean], int32(i))
			}
		}
		b.dependent = d
	})
	return b.dependent
}

// spread gives a reason to the traces in from, and to all that lean on them, unless they have one.
func (d dependents) spread(reasons []string, from []int32, reason string) {
	for len(from) > 0 {
		var next []int32
		for _, trace := range from {
			if reasons[trace] == "" {
				reasons[trace] = reason
				next = append(next, d.ofTrace[trace]...)
			}
		}
		from = next
	}
}

// tracesOf returns the traces that name a fact.
func (d dependents) tracesOf(fact int32) []int32 {
	traces := make([]int32, len(d.ofFact[fact]))
	for i, user := range d.ofFact[fact] {
		traces[i] = user.trace
	}
	return traces
}
