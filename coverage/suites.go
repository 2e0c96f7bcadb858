package coverage

import (
	"fmt"
	"os"
	"path"
	"slices"

	"lanehand/coverage/usual"
)

// detectSuites adds the usual command of each project that no language records, unless the settings say what to run.
func (q *query) detectSuites(d *detection) {
	if len(q.w.Settings.Command) > 0 || len(q.w.Settings.Frameworks) > 0 {
		return
	}
	for _, s := range usual.Find(q.searched(d)) {
		if q.w.Settings.excludes(s.Manifest) || d.replaces(s.Manifest) {
			continue
		}
		run := newCommand(s.Manifest, s.Argv)
		// Runners take this to mean that nobody is there, and so neither watch nor ask.
		run.variables = []string{"CI=true"}
		p := run.project(path.Dir(s.Manifest), s.Tool)
		p.Inputs = s.Inputs
		if s.Obstacle != "" {
			problem := fmt.Sprintf("cannot run %q for %s: %s", run.test.Name, s.Manifest, s.Obstacle)
			d.block(&project{Project: p, language: commandLanguage{}}, run.test, problem)
			continue
		}
		q.adopt(d, commandLanguage{}, p)
	}
}

// searched describes the checkout, and has d watch what is then read of it.
func (q *query) searched(d *detection) usual.Checkout {
	c := usual.Checkout{
		Files:     q.tree.searchable(),
		Exists:    func(file string) bool { return Exists(q.w.Abs(file)) },
		Installed: q.w.Has,
		Getenv:    q.w.Env.Get,
		Read: func(file string) string {
			d.watched[file] = q.tree.load(file).version
			// What cannot be read declares nothing.
			content, _ := os.ReadFile(q.w.Abs(file))
			return string(content)
		},
	}
	for _, p := range d.projects {
		if slices.Contains([]string{"vitest", "jest"}, p.Framework) {
			c.Recorded = append(c.Recorded, usual.Recorded{Dir: p.Dir, TestFiles: p.TestFiles})
		}
	}
	return c
}
