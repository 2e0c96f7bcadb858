package coverage

import "slices"

// progress counts a run's tests, and passes its events on.
type progress struct {
	emit      func(Event)
	selection Selection
	plan      *plan
	targets   map[string]Target
	// queued has the tests that are to run or have, by file and name, each with why it is stale.
	queued map[string]map[string]string
	total  int
	// finished is in order; position finds a test in it.
	finished []State
	position map[string]int
	// unrecorded is for the Outcome.
	unrecorded map[string]bool
}

func newProgress(plans []*plan, s Selection, emit func(Event)) *progress {
	p := &progress{emit: emit, selection: s, queued: map[string]map[string]string{}, position: map[string]int{}}
	p.unrecorded = map[string]bool{}
	for _, pl := range plans {
		for _, id := range pl.unrecorded {
			p.unrecorded[id] = true
		}
		for _, test := range pl.expected {
			p.queue(test.Test, test.Stale)
		}
	}
	return p
}

func (p *progress) begin(pl *plan) {
	p.plan, p.targets = pl, map[string]Target{}
	for _, target := range pl.targets {
		p.targets[target.File] = target
	}
}

func (p *progress) queue(test Test, reason string) {
	if _, known := p.queued[test.File][test.Name]; known {
		return
	}
	if p.queued[test.File] == nil {
		p.queued[test.File] = map[string]string{}
	}
	if !p.selection.Stale {
		reason = ""
	}
	p.queued[test.File][test.Name] = reason
	p.total++
	p.emit(Event{Kind: Queued, Result: Result{Test: test}, Done: len(p.finished), Total: p.total})
}

func (p *progress) observe(e Event) {
	if e.Kind == listedEvent {
		p.relist(e.File, e.listed)
		return
	}
	if e.Name == "" {
		p.queue(e.Test, fileFailed)
	} else {
		p.queue(e.Test, neverRan)
	}
	if e.Kind == Finished {
		if _, again := p.position[e.ID()]; !again {
			p.position[e.ID()], p.finished = len(p.finished), append(p.finished, State{})
		}
		p.finished[p.position[e.ID()]] = State{Result: e.Result, Framework: p.plan.project.Framework, Stale: p.queued[e.File][e.Name]}
		if p.plan.plain {
			p.unrecorded[e.ID()] = true
		}
	}
	e.Done, e.Total = len(p.finished), p.total
	p.emit(e)
}

// relist corrects the queue to what a file turned out to hold.
func (p *progress) relist(file string, tests []Test) {
	target, targeted := p.targets[file]
	if !targeted {
		return
	}
	selects, present := target.Selects(), map[string]bool{"": true}
	for _, test := range tests {
		if present[test.Name] = true; selects(test.Name) {
			p.queue(test, neverRan)
		}
	}
	for name := range p.queued[file] {
		if _, done := p.position[Test{File: file, Name: name}.ID()]; !present[name] && !done {
			delete(p.queued[file], name)
			p.total--
		}
	}
}

func (p *progress) anyBroken() bool {
	return slices.ContainsFunc(p.finished, func(s State) bool { return s.Name == "" })
}
