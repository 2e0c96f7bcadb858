package coverage

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A runner that uses one core is started several times, each in a lane with some of the files. Only the first lane
// gets those that are not known to keep to themselves.

// Divider is a Language whose traces say whether a test Contends.
type Divider interface {
	Divides(p Project) bool
}

const (
	mostLanes = 4
	// leastLaneWork is what makes up for starting another runner.
	leastLaneWork = 500 * time.Millisecond
)

// divide shares a plan's targets out among the idle cores, each lane in the plan's order. It gives at least one lane.
func (q *query) divide(pl *plan) [][]Target {
	divider, able := pl.project.language.(Divider)
	if !able || !pl.partial || q.w.Settings.Serial || !divider.Divides(pl.project.Project) {
		return [][]Target{pl.targets}
	}
	work, bound := q.weighFiles(pl)
	var movable []string
	var fixed, total time.Duration
	for _, target := range pl.targets {
		total += work[target.File]
		if bound[target.File] || target.Urgent || work[target.File] == 0 {
			fixed += work[target.File]
		} else {
			movable = append(movable, target.File)
		}
	}
	idle := runtime.GOMAXPROCS(0) / int(q.runs.Load()+1)
	loads := make([]time.Duration, max(1, min(mostLanes, idle, int(total/leastLaneWork))))
	loads[0] = fixed
	laneOf := map[string]int{}
	slices.SortStableFunc(movable, func(a, b string) int { return cmp.Compare(work[b], work[a]) })
	for _, file := range movable {
		laneOf[file] = slices.Index(loads, slices.Min(loads))
		loads[laneOf[file]] += work[file]
	}
	lanes := make([][]Target, len(loads))
	for _, target := range pl.targets {
		lane := laneOf[target.File]
		if loads[lane] < leastLaneWork {
			lane = 0
		}
		lanes[lane] = append(lanes[lane], target)
	}
	return slices.DeleteFunc(lanes, func(lane []Target) bool { return len(lane) == 0 })
}

// weighFiles returns how long each file's chosen tests took last time, and which files must stay in the first lane.
func (q *query) weighFiles(pl *plan) (work map[string]time.Duration, bound map[string]bool) {
	work, bound = map[string]time.Duration{}, map[string]bool{}
	index, contending := q.history.current(), map[*batch][]string{}
	for _, test := range pl.expected {
		records := index.files[fileKey{pl.project.key(), test.File}][test.Name]
		if len(records) == 0 || records[0].Status == Failed || records[0].batch.Revision != pl.project.revision {
			bound[test.File] = true
			continue
		}
		work[test.File] += records[0].Duration
		// In a plain run, each test stands for all.
		r := records[max(0, slices.IndexFunc(records, func(r recordRef) bool { return !r.batch.Plain }))]
		if contending[r.batch] == nil {
			contending[r.batch] = r.batch.contending()
		}
		bound[test.File] = bound[test.File] || contending[r.batch][r.Trace] != ""
	}
	return work, bound
}

// contending returns a word for each trace that may get in another's way, and "" for the others.
func (b *batch) contending() []string {
	var found []int32
	for i, t := range b.Traces {
		if t.Contends || t.Doubt != "" {
			found = append(found, int32(i))
		}
	}
	marks := make([]string, len(b.Traces))
	b.dependents().spread(marks, found, "contends")
	return marks
}

func (t *Trace) contends() bool { return len(t.Contends)+len(t.Writes)+len(t.Trees) > 0 }

type runFunc func(context.Context, *Workspace, Project, []Target, Reporter) error

// runLanes runs a plan's lanes at once. Where that may be why a test failed, it asks a single process.
func (c *collector) runLanes(ctx context.Context, run runFunc, pl *plan) error {
	further := &laneReporter{Reporter: c}
	cold := *c.w
	cold.Spares = nil
	failures := make([]error, len(pl.lanes))
	var lanes sync.WaitGroup
	for i, targets := range pl.lanes[1:] {
		lanes.Go(func() { failures[i+1] = run(ctx, &cold, pl.project.Project, targets, further) })
	}
	failures[0] = run(ctx, c.w, pl.project.Project, pl.lanes[0], c)
	lanes.Wait()
	first := slices.IndexFunc(pl.targets, c.fails)
	if err := errors.Join(failures...); err != nil || first < 0 {
		return err
	}
	// A test may need what the files before it leave behind, or may have collided with one in another lane.
	lead := pl.targets[:first+1]
	if !further.contended.Load() && slices.ContainsFunc(pl.lanes, func(lane []Target) bool { return startsWith(lane, lead) }) {
		return nil
	}
	again := slices.Concat(lead, c.failedAmong(pl.targets[first+1:]))
	if err := run(ctx, c.w, pl.project.Project, again, c); err != nil || c.fails(pl.targets[first]) {
		return err
	}
	// That failure was the lanes' doing, and so may any other be.
	if slices.ContainsFunc(pl.targets, c.fails) {
		return run(ctx, c.w, pl.project.Project, pl.targets, c)
	}
	return nil
}

func startsWith(lane, lead []Target) bool {
	sameFile := func(a, b Target) bool { return a.File == b.File }
	return len(lane) >= len(lead) && slices.EqualFunc(lane[:len(lead)], lead, sameFile)
}

func (c *collector) fails(target Target) bool { return c.failedAmong([]Target{target}) != nil }

// failedAmong narrows targets to their tests that have failed.
func (c *collector) failedAmong(targets []Target) (narrowed []Target) {
	for _, target := range targets {
		failed := Target{File: target.File}
		for _, test := range c.listings[target.File] {
			if c.results[test.ID()].Status == Failed {
				failed.Only = append(failed.Only, test.Name)
			}
		}
		if failed.Only != nil {
			narrowed = append(narrowed, failed)
		}
	}
	return narrowed
}

// laneReporter notices whether anything that it passes on contends.
type laneReporter struct {
	Reporter
	contended atomic.Bool
}

func (r *laneReporter) Finished(result Result, trace *Trace) {
	if trace == nil || trace.contends() {
		r.contended.Store(true)
	}
	r.Reporter.Finished(result, trace)
}

func (r *laneReporter) Shared(key string, trace Trace) {
	if trace.contends() {
		r.contended.Store(true)
	}
	r.Reporter.Shared(key, trace)
}
