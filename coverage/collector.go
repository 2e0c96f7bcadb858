package coverage

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"lanehand/server/secret"
)

// collector is the Reporter of one discovery or run.
type collector struct {
	w *Workspace
	// emit is called under mu, so that events arrive one at a time and in order.
	emit func(Event)

	mu       sync.Mutex
	listings map[string][]Test
	broken   map[string]Failure
	running  map[string]runningTest
	order    []string
	results  map[string]Result
	traces   map[string]*Trace
	shared   map[string]*Trace
	// took is how long the runner ran, once it has ended.
	took time.Duration
}

type runningTest struct {
	Test
	since time.Time
}

// What is kept of a failure. Longer text loses its middle.
const (
	maxMessage = 4 << 10
	maxOutput  = 64 << 10
)

func newCollector(w *Workspace, emit func(Event)) *collector {
	return &collector{
		w: w, emit: emit, listings: map[string][]Test{}, broken: map[string]Failure{}, running: map[string]runningTest{},
		results: map[string]Result{}, traces: map[string]*Trace{}, shared: map[string]*Trace{},
	}
}

func (c *collector) Listed(file string, tests []Test) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, tests = c.w.Rel(file), slices.Clone(tests)
	for i := range tests {
		tests[i].File = file
	}
	c.listings[file] = tests
	c.emit(Event{Kind: listedEvent, Result: Result{Test: Test{File: file}}, listed: tests})
}

func (c *collector) Broken(file string, failure Failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file = c.w.Rel(file)
	if _, again := c.broken[file]; !again {
		c.broken[file] = *tidy(c.w, &failure)
		c.emit(Event{Kind: Finished, Result: Result{Test: Test{File: file}, Status: Failed, Failure: tidy(c.w, &failure)}})
	}
}

func (c *collector) Started(test Test) {
	c.mu.Lock()
	defer c.mu.Unlock()
	test.File = c.w.Rel(test.File)
	c.running[test.ID()] = runningTest{test, time.Now()}
	c.emit(Event{Kind: Started, Result: Result{Test: test}})
}

func (c *collector) Finished(result Result, trace *Trace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	result.File = c.w.Rel(result.File)
	if result.Status == Failed {
		result.Failure = tidy(c.w, cmp.Or(result.Failure, &Failure{Message: "failed"}))
	}
	id := result.ID()
	earlier, again := c.results[id]
	if !again {
		c.order = append(c.order, id)
	}
	delete(c.running, id)
	c.results[id] = result
	if trace != nil {
		c.traces[id] = merge(c.traces[id], *trace)
	}
	if earlier.Status != result.Status || result.Status == Failed && *earlier.Failure != *result.Failure {
		c.emit(Event{Kind: Finished, Result: result})
	}
}

func (c *collector) Shared(key string, trace Trace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shared[key] = merge(c.shared[key], trace)
}

// everyTrace returns those of the tests, and the shared ones.
func (c *collector) everyTrace() []*Trace {
	return slices.AppendSeq(slices.Collect(maps.Values(c.traces)), maps.Values(c.shared))
}

// unfinished returns the tests that have been running for at least so long, the oldest first.
func (c *collector) unfinished(atLeast time.Duration) []runningTest {
	c.mu.Lock()
	defer c.mu.Unlock()
	tests := slices.SortedFunc(maps.Values(c.running), func(a, b runningTest) int { return a.since.Compare(b.since) })
	return slices.DeleteFunc(tests, func(t runningTest) bool { return time.Since(t.since) < atLeast })
}

func tidy(w *Workspace, f *Failure) *Failure {
	tidy := Failure{Message: shorten(secret.Hide(f.Message), maxMessage), Line: f.Line, Output: shorten(secret.Hide(f.Output), maxOutput)}
	if f.File != "" {
		tidy.File = w.Rel(f.File)
	}
	return &tidy
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := limit/2, len(text)-limit/2
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + "\n[...]\n" + text[tail:]
}

func merge(into *Trace, t Trace) *Trace {
	if into == nil {
		into = &Trace{Hits: make(map[string]Hits, len(t.Hits))}
	}
	for file, hits := range t.Hits {
		had := into.Hits[file]
		into.Hits[file] = Hits{
			Lines: append(had.Lines, hits.Lines...), Entered: append(had.Entered, hits.Entered...), Nodes: append(had.Nodes, hits.Nodes...),
		}
	}
	into.Reads = append(into.Reads, t.Reads...)
	into.Probes = append(into.Probes, t.Probes...)
	into.Writes = append(into.Writes, t.Writes...)
	into.Trees = append(into.Trees, t.Trees...)
	into.Variables = append(into.Variables, t.Variables...)
	into.Names = append(into.Names, t.Names...)
	into.Leans = append(into.Leans, t.Leans...)
	into.Contends = append(into.Contends, t.Contends...)
	if t.Parts != nil {
		into.Parts = t.Parts
	}
	into.Doubt = cmp.Or(into.Doubt, t.Doubt)
	return into
}
