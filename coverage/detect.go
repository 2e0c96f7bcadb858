package coverage

import (
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// project is a Project with the language that found it.
type project struct {
	Project
	language Language
	revision string
}

func (p *project) key() string { return p.Framework + " " + p.Dir }

func (p *project) String() string {
	if p.Dir == "." {
		return "the " + p.Framework + " tests"
	}
	return "the " + p.Framework + " tests in " + p.Dir
}

// detection is the projects of a checkout, for as long as what they were derived from stays the same.
type detection struct {
	projects []*project
	blocked  []blockedProject
	// problems say why some tests cannot be looked for, or cannot run. The others work without them.
	problems  []string
	workspace string
	layout    int
	watched   map[string]string
}

// all returns the projects, whether or not they can run.
func (d *detection) all() []*project {
	all := slices.Clone(d.projects)
	for _, b := range d.blocked {
		all = append(all, b.project)
	}
	return all
}

// detect returns the checkout's projects. A detection that is still valid is returned as the same pointer.
func (q *query) detect() (*detection, error) {
	workspace := digest(q.w.Env.Steady(), q.w.Origin, fmt.Sprintf("%#v", q.w.Settings))
	if d := q.detected; d != nil && d.workspace == workspace && d.layout == q.tree.layout && q.unchanged(d.watched) {
		return d, nil
	}
	for _, pattern := range q.w.Settings.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("%q in the excluded tests is not a valid glob; close its brackets and braces", pattern)
		}
	}
	d := &detection{workspace: workspace, layout: q.tree.layout, watched: map[string]string{}}
	files := q.tree.searchable()
	for _, language := range q.languages {
		found, err := language.Detect(q.ctx, q.w, files)
		for _, p := range found {
			q.adopt(d, language, p)
		}
		if err != nil {
			q.blockLost(d, language, err.Error())
		}
	}
	q.detectSuites(d)
	q.detected = d
	if len(d.problems) > 0 {
		// The cure, such as installing an interpreter, may be out of our sight.
		q.detected = nil
	}
	return d, q.ctx.Err()
}

func (q *query) adopt(d *detection, language Language, found Project) {
	p := &project{Project: found, language: language, revision: language.Name() + " " + language.Revision()}
	settings := q.w.Settings
	if p.Framework != commandFramework && !settings.Allows(p.Framework) || settings.displaced(found) {
		return
	}
	if p.Obstacle != "" {
		d.block(p, Test{File: p.Replaces}, fmt.Sprintf("cannot run %s: %s", p, p.Obstacle))
		return
	}
	if p.TestCode == nil {
		p.TestCode = p.TestFiles
	}
	p.TestFiles = slices.DeleteFunc(slices.Clone(p.TestFiles), settings.excludes)
	p.Inputs, p.Watch = q.relative(p.Inputs), q.relative(p.Watch)
	for _, path := range slices.Concat(p.Inputs, p.Watch) {
		d.watched[path] = q.tree.load(path).version
	}
	d.projects = append(d.projects, p)
}

func (q *query) unchanged(versions map[string]string) bool {
	for path, version := range versions {
		if q.tree.load(path).version != version {
			return false
		}
	}
	return true
}

// relative returns paths in the workspace's form, sorted and without repeats.
func (q *query) relative(paths []string) []string {
	relative := make([]string, len(paths))
	for i, path := range paths {
		relative[i] = q.w.Rel(path)
	}
	slices.Sort(relative)
	return slices.Compact(relative)
}
