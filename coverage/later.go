package coverage

import (
	"context"
	"errors"
	"slices"
)

var errEdited = errors.New("a file was edited during the recording")

// Record runs the wanted tests with recording, for a caller that has had their results. An edit ends it, with no error.
// Nothing is kept of a project's recording that is cut short, since half a trace must not replace a whole result.
func (e *Engine) Record(ctx context.Context, w *Workspace, wanted func(State) bool) (*Outcome, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return &Outcome{}, err
	}
	plans, err := q.planRecording(wanted)
	edited := q.editsFromNow()
	q.end()
	if err != nil || len(plans) == 0 {
		return &Outcome{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if e.await(ctx, w, edited) == nil {
			stop(errEdited)
		}
	}()
	progress := newProgress(plans, Selection{}, func(Event) {})
	for _, pl := range plans {
		pl.outdated = edited
		progress.begin(pl)
		if err = e.runPlan(ctx, w, pl, progress); err != nil {
			break
		}
	}
	switch {
	case errors.Is(err, errEdited):
		return &Outcome{}, nil
	case err != nil:
		return &Outcome{}, err
	default:
		return &Outcome{Tests: progress.finished}, nil
	}
}

// editsFromNow returns a function that reports whether one of today's files has changed. New files do not count, since
// a test may leave one for a moment, and neither do those that tests write.
func (q *query) editsFromNow() func(*query) bool {
	start := q.newWatch()
	return func(q *query) bool {
		if q.tree.fingerprint() == start.tree {
			return false
		}
		for file, version := range start.files {
			if q.tree.printOf(file) != version && !q.isOutput(file) {
				return true
			}
		}
		return false
	}
}

func (q *query) planRecording(wanted func(State) bool) ([]*plan, error) {
	report, err := q.report()
	if err != nil {
		return nil, err
	}
	chosen := byFile(slices.DeleteFunc(slices.Clone(report.Tests), func(test State) bool { return !wanted(test) }))
	var plans []*plan
	for _, p := range q.answer.detected.projects {
		pl := &plan{project: p, loaded: map[string]bool{}}
		for _, file := range p.TestFiles {
			pl.addNamed(Selection{}, file, chosen[fileKey{p.key(), file}])
		}
		if len(pl.targets) > 0 {
			plans = append(plans, pl)
		}
	}
	return plans, nil
}
