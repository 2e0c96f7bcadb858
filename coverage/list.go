package coverage

import (
	"cmp"
	"context"
	"slices"
)

// Report is the tests of a checkout, by project and file. It is shared, so callers must not change it.
type Report struct {
	Tests []State
	// Problems say why some kind of test could not be looked for, or cannot run. Such tests are stale, as far as they are known.
	Problems []string
}

// State is what is known of a test. Its Status is "" if it never ran.
type State struct {
	Result
	Framework string
	// Stale says why the test needs to run, or is "" if it does not.
	Stale string
	// Unrecorded says that its result is from a plain run. Its lines are then known only from an earlier run, if at all.
	Unrecorded bool

	project *project
	// basis is the record that the state comes from.
	basis recordRef
	// traced is the record that its lines come from.
	traced recordRef
}

// Reasons that do not come from a change.
const (
	neverRan   = "it has not run yet, so there is no coverage"
	lastFailed = "it failed last time"
	fileFailed = "its file failed to build, load or clean up"
	// beforeRecording follows a reason that may have nothing to do with the test.
	beforeRecording = ", and its last run was not recorded"
)

// answer is a report, for as long as nothing that it was derived from changes.
type answer struct {
	report     *Report
	detected   *detection
	index      *recordIndex
	generation int
}

// List returns the tests that specs name, or all. It runs none, and starts no process unless something has changed.
// See Selection for the form of a spec.
func (e *Engine) List(ctx context.Context, w *Workspace, specs ...string) (*Report, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	report, err := q.report()
	if err != nil || len(specs) == 0 {
		return report, err
	}
	tests, err := q.choose(report.Tests, specs)
	return &Report{Tests: tests, Problems: report.Problems}, err
}

func (q *query) report() (*Report, error) {
	detected, err := q.detect()
	if err != nil {
		return nil, err
	}
	fresh := answer{detected: detected, index: q.history.current(), generation: q.tree.generation}
	if a := q.answer; a != nil && a.detected == fresh.detected && a.index == fresh.index && a.generation == fresh.generation {
		return a.report, nil
	}
	fresh.report = &Report{Problems: detected.problems}
	for _, p := range detected.projects {
		unlisted, err := q.discover(p, p.TestFiles)
		if err != nil {
			return nil, err
		}
		setup := q.setupOf(p)
		for _, file := range p.TestFiles {
			failure, broken := unlisted[file]
			if !broken {
				failure, broken = q.broken[file]
			}
			if broken {
				result := Result{Test: Test{File: file}, Status: Failed, Failure: &failure}
				fresh.report.Tests = append(fresh.report.Tests, State{Result: result, Framework: p.Framework, Stale: fileFailed, project: p})
			}
			tests, _ := q.listed(setup, file)
			for _, test := range tests {
				state, err := q.stateOf(p, fresh.index, test)
				if err != nil {
					return nil, err
				}
				fresh.report.Tests = append(fresh.report.Tests, state)
			}
		}
	}
	for _, b := range detected.blocked {
		fresh.report.Tests = append(fresh.report.Tests, q.blockedTests(b, fresh.index)...)
	}
	q.answer = &fresh
	return fresh.report, nil
}

// stateOf judges a test by its newest record that still holds.
func (q *query) stateOf(p *project, index *recordIndex, test Test) (State, error) {
	state := State{Result: Result{Test: test}, Framework: p.Framework, Stale: neverRan, project: p}
	records := index.files[fileKey{p.key(), test.File}][test.Name]
	if len(records) == 0 {
		return state, nil
	}
	if at := slices.IndexFunc(records, func(r recordRef) bool { return !r.batch.Plain }); at >= 0 {
		state.traced = records[at]
	}
	// What happened here last is what the user expects to hear of, whatever other checkouts did since.
	latest := records[max(0, slices.IndexFunc(records, func(r recordRef) bool { return r.batch.Root == q.w.Root }))]
	if latest.Status == Failed && latest.batch.Root == q.w.Root {
		return state.from(latest, lastFailed), nil
	}
	for _, r := range records {
		found, err := q.verdictOn(p, r.batch)
		switch {
		case err != nil:
			return state, err
		case found.reasons[r.Trace] == "" && r.Status == Failed:
			return state.from(r, lastFailed), nil
		case found.reasons[r.Trace] == "":
			return state.from(r, ""), nil
		}
	}
	// The run that differs least from today's files names no edit that has been taken back.
	nearest := slices.MinFunc(slices.Concat([]recordRef{latest}, records), func(a, b recordRef) int {
		return cmp.Compare(q.verdicts[a.batch].distance, q.verdicts[b.batch].distance)
	})
	reason := q.verdicts[nearest.batch].reasons[nearest.Trace]
	if nearest.batch.Plain {
		reason += beforeRecording
	}
	return state.from(latest, reason), nil
}

// AwaitsRecording reports whether the test has had a plain run on the files as they are, and has not failed.
func (s State) AwaitsRecording() bool { return s.Unrecorded && s.Stale == "" }

func (s State) from(r recordRef, stale string) State {
	test := s.Test
	s.Result = r.Result
	s.Test = test
	s.Stale = stale
	s.basis = r
	s.Unrecorded = r.batch.Plain
	if !s.Unrecorded {
		s.traced = r
	}
	return s
}
