package js

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lanehand/coverage"
)

func (language) Discover(ctx context.Context, w *coverage.Workspace, p coverage.Project, files []string, r coverage.Reporter) error {
	targets := make([]coverage.Target, len(files))
	for i, file := range files {
		targets[i].File = file
	}
	return execute(ctx, w, p, request{Action: "discover"}, targets, r)
}

func (language) Run(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) error {
	return execute(ctx, w, p, request{Action: "run"}, targets, r)
}

// RunsPlainly is false for jest, which caches modules with their probes and would have to transform each again.
func (language) RunsPlainly(p coverage.Project) bool { return p.Framework == "vitest" }

func (language) RunPlain(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) error {
	return execute(ctx, w, p, request{Action: "run", Plain: true}, targets, r)
}

func execute(ctx context.Context, w *coverage.Workspace, p coverage.Project, asked request, targets []coverage.Target, r coverage.Reporter) error {
	run := newRun(w, p, targets, r)
	asked.Targets = run.targets
	err := launch(ctx, w, p, asked, run.handle)
	for _, e := range run.held {
		run.finish(e.Traced, e.Trace)
	}
	switch {
	case run.fatal != "":
		return errors.New(run.fatal)
	case !run.complete:
		return cmp.Or(err, errors.New(p.Framework+" exited before its tests were done"))
	case len(run.failed) > 0:
		// The runner's exit status says no more than that.
		return nil
	}
	return err
}

// event is a line from the recorder. One of its fields is set, perhaps with a Trace.
type event struct {
	Layout *layout
	Listed *struct {
		File  string
		Tests []coverage.Test
	}
	Broken  *outcome
	Started *coverage.Test
	// Finished is a result with its trace. Vitest gives them apart: Traced from a worker, then Result from the main process.
	Finished, Traced, Result *outcome
	Shared                   string
	Trace                    *trace
	Fatal                    string
	Complete                 bool
}

type outcome struct {
	coverage.Test
	Status       coverage.Status
	Milliseconds float64
	Errors       []thrown
	Printed      string
}

// run passes one run's events on to the engine.
type run struct {
	w        *coverage.Workspace
	project  coverage.Project
	reporter coverage.Reporter
	targets  map[string]target
	listings map[string][]coverage.Test
	// copies counts the projects that run a test under the same name.
	copies map[string]int
	failed map[string]bool
	// held are the Traced events of failed tests, which wait for their messages.
	held map[string]event
	// lines holds every line number of the files that count whole.
	lines    map[string][]int
	fatal    string
	complete bool
}

func newRun(w *coverage.Workspace, p coverage.Project, targets []coverage.Target, reporter coverage.Reporter) *run {
	r := &run{
		w: w, project: p, reporter: reporter, targets: map[string]target{}, listings: map[string][]coverage.Test{},
		copies: map[string]int{}, failed: map[string]bool{}, held: map[string]event{}, lines: map[string][]int{},
	}
	for _, t := range targets {
		r.targets[w.Abs(t.File)] = target{Only: t.Only, Except: t.Except, Urgent: t.Urgent}
	}
	return r
}

func (r *run) handle(e event) {
	switch {
	case e.Listed != nil:
		r.list(e.Listed.File, e.Listed.Tests)
	case e.Broken != nil:
		r.failed[e.Broken.File] = true
		r.reporter.Broken(e.Broken.File, *r.failure(e.Broken))
	case e.Started != nil:
		r.reporter.Started(*e.Started)
	case e.Finished != nil:
		r.finish(e.Finished, e.Trace)
	case e.Traced != nil && e.Traced.Status == coverage.Failed:
		r.held[e.Traced.ID()] = e
	case e.Traced != nil:
		r.finish(e.Traced, e.Trace)
	case e.Result != nil:
		r.finish(e.Result, r.held[e.Result.ID()].Trace)
		delete(r.held, e.Result.ID())
	case e.Shared != "" && e.Trace != nil:
		r.reporter.Shared(e.Shared, *r.convert(e.Trace))
	}
	r.fatal, r.complete = cmp.Or(r.fatal, e.Fatal), r.complete || e.Complete
}

// list adds to a file's tests, since several projects of one configuration may collect it.
func (r *run) list(file string, tests []coverage.Test) {
	// Vitest takes a path for a prefix, and may collect more than it was given.
	if _, asked := r.targets[r.w.Abs(r.w.Rel(file))]; !asked {
		return
	}
	r.listings[file] = append(r.listings[file], slices.DeleteFunc(tests, func(t coverage.Test) bool {
		r.copies[t.ID()]++
		return r.copies[t.ID()] > 1
	})...)
	r.reporter.Listed(file, r.listings[file])
}

func (r *run) finish(o *outcome, t *trace) {
	// A retry may pass after a failure; the same test in another project must not hide one.
	if o.Status != coverage.Failed && r.failed[o.ID()] && r.copies[o.ID()] > 1 {
		return
	}
	result := coverage.Result{Test: o.Test, Status: o.Status, Duration: time.Duration(o.Milliseconds * float64(time.Millisecond))}
	if o.Status == coverage.Failed {
		r.failed[o.ID()], result.Failure = true, r.failure(o)
	}
	r.reporter.Finished(result, r.convert(t))
}
