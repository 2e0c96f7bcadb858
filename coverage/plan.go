package coverage

import (
	"cmp"
	"maps"
	"slices"
)

// plan is what one project is asked to run.
type plan struct {
	project *project
	targets []Target
	// expected are the tests that are known to be in the targets, each with why it is stale if that chose it.
	expected []State
	// edited are the sources whose edits chose them; loaded, those that the run then loaded.
	edited map[editedSource]bool
	loaded map[string]bool
	// stale is true if tests were chosen for being so. kept then has the record of each test that has parts to skip.
	stale bool
	kept  map[string]recordRef
	// plain is true if no lines are to be followed. unrecorded are the tests that need no run, having had such a one.
	plain      bool
	unrecorded []string
	// partial is true if the tests are a selection, and so are not counted on to run together. lanes share the targets out.
	partial bool
	lanes   [][]Target
	// outdated, if set, says after the run whether it is to be thrown away. It then also is if it was cut short.
	outdated func(*query) bool
}

// plan decides what to run. Unless a spec names single tests, it starts no process to list them: the run will.
func (q *query) plan(s Selection) ([]*plan, []string, error) {
	detected, err := q.detect()
	if err != nil {
		return nil, nil, err
	}
	var paths []func(Test) bool
	var names []string
	for _, spec := range s.Specs {
		under := q.under(spec)
		if slices.ContainsFunc(detected.projects, func(p *project) bool {
			return slices.ContainsFunc(p.TestFiles, func(file string) bool { return under(Test{File: file}) })
		}) {
			paths = append(paths, under)
		} else {
			names = append(names, spec)
		}
	}
	named, err := q.namedByFile(names)
	if err != nil {
		return nil, nil, err
	}
	var plans []*plan
	for _, p := range detected.projects {
		pl, err := q.planProject(p, s, paths, named)
		if err != nil {
			return nil, nil, err
		}
		plans = append(plans, pl)
	}
	return plans, detected.problems, nil
}

// planProject takes the selection's specs as paths and as the tests that the others name.
func (q *query) planProject(p *project, s Selection, paths []func(Test) bool, named map[fileKey][]State) (*plan, error) {
	pl, setup := &plan{project: p, edited: q.edited, loaded: map[string]bool{}, stale: s.Stale}, q.setupOf(p)
	q.tree.preload(p.TestFiles)
	for _, file := range p.TestFiles {
		if len(s.Specs) > 0 && !slices.ContainsFunc(paths, func(under func(Test) bool) bool { return under(Test{File: file}) }) {
			pl.addNamed(s, file, named[fileKey{p.key(), file}])
		} else if err := q.addFile(pl, s, setup, file); err != nil {
			return nil, err
		}
	}
	if s.Stale {
		pl.putLikeliestFirst()
	}
	pl.partial = s.Stale || len(pl.targets) < len(p.TestFiles)
	pl.plain = s.Quick && q.paysToRunPlainly(pl)
	return pl, nil
}

// putLikeliestFirst orders files by how likely they are to fail: those that did last time, then those with new tests,
// and then those with the greatest share of stale ones.
func (pl *plan) putLikeliestFirst() {
	stale, odds := map[string]float64{}, map[string]float64{}
	for _, test := range pl.expected {
		stale[test.File]++
		odds[test.File] = max(odds[test.File], map[string]float64{lastFailed: 2, neverRan: 1}[test.Stale])
	}
	for i, target := range pl.targets {
		pl.targets[i].Urgent = odds[target.File] > 0
		odds[target.File] += (stale[target.File] + 1) / (stale[target.File] + 1 + float64(len(target.Except)))
	}
	slices.SortStableFunc(pl.targets, func(a, b Target) int { return cmp.Compare(odds[b.File], odds[a.File]) })
}

func (q *query) namedByFile(names []string) (map[fileKey][]State, error) {
	if len(names) == 0 {
		return nil, nil
	}
	report, err := q.report()
	if err != nil {
		return nil, err
	}
	chosen, err := q.choose(report.Tests, names)
	return byFile(chosen), err
}

func byFile(tests []State) map[fileKey][]State {
	files := map[fileKey][]State{}
	for _, test := range tests {
		key := fileKey{test.project.key(), test.File}
		files[key] = append(files[key], test)
	}
	return files
}

func (pl *plan) addNamed(s Selection, file string, tests []State) {
	target := Target{File: file}
	for _, test := range tests {
		switch {
		case test.Name == "":
			pl.targets = append(pl.targets, Target{File: file})
			return
		case !s.Stale || test.Stale != "":
			target.Only, pl.expected = append(target.Only, test.Name), append(pl.expected, test)
		}
	}
	if target.Only != nil {
		pl.targets = append(pl.targets, target)
	}
}

func (q *query) addFile(pl *plan, s Selection, setup, file string) error {
	index := q.history.current()
	tests, listed := q.listed(setup, file)
	if !listed && s.Stale {
		// Those that it held before may still be there, and fresh.
		for _, name := range slices.Sorted(maps.Keys(index.files[fileKey{pl.project.key(), file}])) {
			tests = append(tests, Test{File: file, Name: name})
		}
	}
	target := Target{File: file}
	for _, test := range tests {
		state := State{Result: Result{Test: test}, Framework: pl.project.Framework}
		if s.Stale {
			var err error
			if state, err = q.stateOf(pl.project, index, test); err != nil {
				return err
			}
			if state.AwaitsRecording() {
				pl.unrecorded = append(pl.unrecorded, test.ID())
			}
			if state.Stale == "" {
				target.Except = append(target.Except, test.Name)
				continue
			}
		}
		pl.expected = append(pl.expected, state)
	}
	if _, broken := q.broken[file]; broken || !listed || !s.Stale || len(target.Except) < len(tests) {
		pl.targets = append(pl.targets, target)
	}
	return nil
}

// Selects returns a function that reports whether the target asks for the test of a name.
func (t Target) Selects() func(name string) bool {
	named := map[string]bool{}
	for _, name := range slices.Concat(t.Only, t.Except) {
		named[name] = true
	}
	return func(name string) bool { return named[name] == (len(t.Only) > 0) }
}
