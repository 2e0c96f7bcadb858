package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// Event is progress in a run.
type Event struct {
	Kind EventKind
	// Result has only its Test unless the event is Finished. A file that fails as a whole is a test with no name.
	Result
	// Done and Total count tests. Total changes as runners collect their files.
	Done, Total int

	listed []Test
}

// EventKind says what an Event reports.
type EventKind string

// Each test is Queued, perhaps Started, and then Finished, unless the run ends first.
const (
	Queued      EventKind = "queued"
	Started     EventKind = "started"
	Finished    EventKind = "finished"
	listedEvent EventKind = "listed"
)

// Outcome is what a run found.
type Outcome struct {
	// Tests are those that finished. Stale says why each was chosen, if only stale tests were asked for.
	Tests    []State
	Problems []string
	// Unrecorded has the ids of those that were asked for and have run plainly, now or on the same files before.
	Unrecorded map[string]bool
}

// DefaultTimeout limits each test unless Settings.Timeout does.
const DefaultTimeout = 10 * time.Minute

// Run runs tests and, unless Quick puts that off, records their coverage, one project after another. It calls observe,
// never concurrently, as they go. What finished before a crash or a cancellation is returned and recorded.
func (e *Engine) Run(ctx context.Context, w *Workspace, s Selection, observe func(Event)) (*Outcome, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	plans, problems, err := q.plan(s)
	q.end()
	if err != nil {
		return nil, err
	}
	progress := newProgress(plans, s, observe)
	outcome := func() *Outcome {
		return &Outcome{Tests: progress.finished, Problems: problems, Unrecorded: progress.unrecorded}
	}
	for _, pl := range plans {
		progress.begin(pl)
		if len(pl.targets) > 0 {
			if err := e.runPlan(ctx, w, pl, progress); err != nil {
				return outcome(), err
			}
		}
		if pl.project.Compiled && s.Stale && len(s.Specs) == 0 && !progress.anyBroken() {
			if err := e.checkEdits(ctx, w, pl, progress); err != nil {
				return outcome(), err
			}
		}
	}
	return outcome(), nil
}

func (e *Engine) runPlan(ctx context.Context, w *Workspace, pl *plan, progress *progress) error {
	q, err := e.begin(ctx, w)
	if err != nil {
		return err
	}
	before := q.snapshot(pl.project)
	q.skipFreshParts(pl)
	unopened := q.watchProse(pl)
	pl.lanes = q.divide(pl)
	e.runs.Add(1)
	defer e.runs.Add(-1)
	q.running.Add(1)
	defer q.running.Add(-1)
	q.end()

	found := newCollector(w, progress.observe)
	found.run(ctx, pl)
	before.unopened = unopened()
	w.tidyScratch()

	// Recording outlasts a cancellation, but not for long.
	recording, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(30*time.Second, stop) })()
	if q, err = e.begin(recording, w); err != nil {
		return err
	}
	defer q.end()
	q.noteRun(found)
	if pl.outdated != nil && (ctx.Err() != nil || pl.outdated(q)) {
		return cmp.Or(context.Cause(ctx), errEdited)
	}
	return errors.Join(context.Cause(ctx), q.record(pl, before, found))
}

// noteRun tells watches that a run has ended, and what it wrote.
func (q *query) noteRun(found *collector) {
	q.endedRuns++
	for _, trace := range found.everyTrace() {
		for _, file := range trace.Writes {
			if name := q.w.Rel(file); !filepath.IsAbs(name) {
				q.written.Store(name, true)
			}
		}
	}
}

// run runs a plan within the time limit. A runner's own failure becomes that of the tests or files it leaves undone.
func (c *collector) run(ctx context.Context, pl *plan) {
	limit := cmp.Or(c.w.Settings.Timeout, DefaultTimeout)
	overdue := fmt.Errorf("stopped at the time limit of %v; raise timeout under [testing] if it needs longer", limit)
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go c.watch(running, limit, func() { stop(overdue) })

	run := pl.project.language.Run
	if pl.plain {
		run = pl.project.language.(PlainRunner).RunPlain
	}
	began := time.Now()
	err := c.runLanes(running, run, pl)
	c.took = time.Since(began)
	if ctx.Err() != nil {
		return
	}
	blamed := c.unfinished(0)
	message := "the test process ended before the test did"
	if running.Err() != nil {
		err, message = overdue, overdue.Error()
		blamed = c.unfinished(limit)
	} else if err != nil {
		message += ": " + err.Error()
	}
	for _, test := range blamed {
		failure := &Failure{Message: message, File: test.File, Line: test.Line}
		c.Finished(Result{Test: test.Test, Status: Failed, Duration: time.Since(test.since), Failure: failure}, nil)
	}
	if err != nil && len(blamed) == 0 && len(c.broken) == 0 {
		undone := slices.IndexFunc(pl.targets, func(t Target) bool {
			return !slices.ContainsFunc(c.listings[t.File], func(test Test) bool { return c.results[test.ID()].Status != "" })
		})
		c.Broken(pl.targets[max(0, undone)].File, Failure{Message: fmt.Sprintf("%s could not be run: %v", pl.project, err)})
	}
}

// watch calls expire when a test overruns, or when nothing has run or been reported for as long, as in a hung import.
func (c *collector) watch(ctx context.Context, limit time.Duration, expire func()) {
	ticker := time.NewTicker(min(limit/4+1, time.Second))
	defer ticker.Stop()
	reported, since := 0, time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		c.mu.Lock()
		if count := len(c.results) + len(c.running) + len(c.listings); count != reported {
			reported, since = count, time.Now()
		}
		c.mu.Unlock()
		// Building may take longer than a tight limit for tests allows.
		if len(c.unfinished(limit)) > 0 || time.Since(since) > max(limit, DefaultTimeout) {
			expire()
			return
		}
	}
}
