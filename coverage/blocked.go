package coverage

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"lanehand/coverage/usual"
)

// Blocked is the project of a suite whose tests cannot run, as when its toolchain is missing.
func Blocked(suite usual.Suite, framework, obstacle string) Project {
	return Project{Dir: path.Dir(suite.Manifest), Framework: framework, Replaces: suite.Manifest, Obstacle: obstacle}
}

// blockedProject has tests that cannot run. None of their results counts until they can.
type blockedProject struct {
	*project
	problem string
	// standIn is listed if none of its tests is known. It may be empty.
	standIn Test
}

func (d *detection) block(p *project, standIn Test, problem string) {
	d.blocked = append(d.blocked, blockedProject{project: p, problem: problem, standIn: standIn})
	if !slices.Contains(d.problems, problem) {
		d.problems = append(d.problems, problem)
	}
}

// blockLost follows a language's failure to look. It blocks those of its projects that have run, and are not found now.
func (q *query) blockLost(d *detection, language Language, problem string) {
	d.problems = append(d.problems, problem)
	lost := map[string]bool{}
	for key := range q.history.current().files {
		lost[key.project] = true
	}
	for _, p := range d.all() {
		delete(lost, p.key())
	}
	for _, key := range slices.Sorted(maps.Keys(lost)) {
		framework, dir, _ := strings.Cut(key, " ")
		if slices.Contains(language.Frameworks(), framework) && q.w.Settings.Allows(framework) {
			d.block(&project{Project: Project{Dir: dir, Framework: framework}, language: language}, Test{}, problem)
		}
	}
}

// blockedTests lists a blocked project's tests as stale, and with no status.
func (q *query) blockedTests(b blockedProject, index *recordIndex) []State {
	tests := q.ranBefore(b.project, index)
	if len(tests) == 0 && b.standIn.File != "" {
		tests = []Test{b.standIn}
	}
	states := make([]State, len(tests))
	for i, test := range tests {
		states[i] = State{Result: Result{Test: test}, Framework: b.Framework, Stale: b.problem, project: b.project}
	}
	return states
}

// ranBefore returns a project's tests that have run here or in the user's checkout, and whose files are still there.
func (q *query) ranBefore(p *project, index *recordIndex) []Test {
	ours := func(r recordRef) bool { return r.batch.Root == q.w.Root || r.batch.Root == q.w.Origin }
	var tests []Test
	for key, byName := range index.files {
		if key.project != p.key() || q.w.Settings.excludes(key.file) || !Exists(q.w.Abs(key.file)) {
			continue
		}
		for _, records := range byName {
			if at := slices.IndexFunc(records, ours); at >= 0 {
				tests = append(tests, records[at].Test)
			}
		}
	}
	slices.SortFunc(tests, func(a, b Test) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return tests
}
