package coverage

import (
	"context"
	"maps"
	"slices"
	"time"
)

// A plain run follows no lines, and so gives its results sooner. They hold until any file changes, or until Record has
// replaced them with recorded ones.

// PlainRunner is a Language whose recording costs enough to be worth putting off.
type PlainRunner interface {
	RunsPlainly(p Project) bool
	// RunPlain is Run, except that its traces need only add up to all that the run used. Which test used it, which lines
	// ran, and the files that git does not ignore may be left out.
	RunPlain(ctx context.Context, w *Workspace, p Project, targets []Target, r Reporter) error
}

// cost is what recording was found to add to a plain run of the same tests.
type cost uint8

const (
	unmeasured cost = iota
	slight
	dear
)

const (
	// minPlainTests is the size from which a project's tests may run twice. Being a count, it does not move with the load.
	minPlainTests = 50
	// Recording is slight if it adds at most a tenth to a run that is long enough to tell.
	slightShare = 10
	minMeasured = 30 * time.Second
)

// paysToRunPlainly is true for a large project, unless each chosen test is known to be as quick when it is recorded.
func (q *query) paysToRunPlainly(pl *plan) bool {
	runner, able := pl.project.language.(PlainRunner)
	if !able || !runner.RunsPlainly(pl.project.Project) {
		return false
	}
	index, known := q.history.current(), 0
	for _, file := range pl.project.TestFiles {
		known += len(index.files[fileKey{pl.project.key(), file}])
	}
	if max(known, len(pl.expected)) < minPlainTests {
		return false
	}
	return len(pl.expected) == 0 || slices.ContainsFunc(pl.expected, func(test State) bool {
		records := index.files[fileKey{pl.project.key(), test.File}][test.Name]
		measured := slices.IndexFunc(records, func(r recordRef) bool { return r.batch.Cost != unmeasured })
		return measured < 0 || records[measured].batch.Cost == dear
	})
}

// costOf compares a recorded run with the plain one that it repeats in full, if there is one.
func costOf(recorded *batch, expected []State) cost {
	if recorded.Plain || len(expected) == 0 {
		return unmeasured
	}
	plain := expected[0].basis.batch
	other := func(test State) bool { return test.basis.batch != plain }
	switch {
	case plain == nil || !plain.Plain || plain.Tree != recorded.Tree:
		return unmeasured
	case len(plain.Records) != len(recorded.Records) || slices.ContainsFunc(expected, other):
		return unmeasured
	case plain.Took >= minMeasured && recorded.Took <= plain.Took+plain.Took/slightShare:
		return slight
	default:
		return dear
	}
}

// plainTrace is what every test of a plain run depends on: all that any of them used, and the whole checkout.
func (r *recorder) plainTrace() storedTrace {
	all := merge(nil, Trace{})
	for _, trace := range r.found.everyTrace() {
		merge(all, *trace)
	}
	// Only the keys that were never reported are left, and they put the run in doubt.
	all.Leans = slices.DeleteFunc(all.Leans, func(key string) bool { return r.found.shared[key] != nil })
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(all.Trees))) {
		for _, file := range r.tree.filesUnder(r.w.Rel(dir)) {
			if !r.project.language.IsSource(file) {
				r.noteOutput(file)
			}
		}
	}
	loaded := slices.Collect(maps.Keys(all.Hits))
	all.Reads = slices.Concat(all.Reads, loaded, r.tree.walk())
	contends := all.contends()
	all.Hits, all.Trees = nil, nil
	t := r.convert(all)
	t.Contends = contends
	t.Facts = append(t.Facts, r.fact(treeFact, "."))
	for _, file := range loaded {
		if name := r.name(file); name != "" && r.before.edited(sourceFact, name, r.tree.load(name)) {
			t.Doubt = name + " changed while the test ran"
		}
	}
	return t
}
