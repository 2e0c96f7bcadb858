package coverage

import (
	"context"
	"fmt"
	"slices"
)

// FileCoverage is which tests run each line of a file as it is now. Lines are followed through edits.
type FileCoverage struct {
	File string
	// Tests are those that run any of its lines.
	Tests []State
	// Lines are the ones that can run, in order.
	Lines []LineCoverage
	// Unrecorded counts the tests that have never run, or whose last run was plain.
	Unrecorded int
	// Incomplete says that some test has passed on these files, and what it runs in them is yet to be recorded.
	Incomplete bool
}

// LineCoverage is one line's tests, as indexes into FileCoverage.Tests.
type LineCoverage struct {
	Line  int
	Tests []int
	// Direct counts those of them that ran it themselves, and not only in set-up or a kept value that they share.
	Direct int
}

// Coverage returns a source file's coverage. A test also counts for what ran in the set-up that it shares.
func (e *Engine) Coverage(ctx context.Context, w *Workspace, file string) (*FileCoverage, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	return q.coverageOf(file)
}

// CoverageOfEach is Coverage for many files, in one look at the checkout. It leaves out those that have none.
func (e *Engine) CoverageOfEach(ctx context.Context, w *Workspace, files []string) (map[string]*FileCoverage, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	detected, err := q.detect()
	if err != nil {
		return nil, err
	}
	for _, p := range detected.projects {
		// A file that cannot be analysed has none.
		_ = q.analyse(p, slices.DeleteFunc(q.relative(files), func(file string) bool { return !p.language.IsSource(file) }))
	}
	all := map[string]*FileCoverage{}
	for _, file := range files {
		if covered, err := q.coverageOf(file); err == nil {
			all[file] = covered
		}
	}
	return all, context.Cause(ctx)
}

func (q *query) coverageOf(file string) (*FileCoverage, error) {
	file = q.w.Rel(file)
	if s := stampOf(q.w.Abs(file)); s == (stamp{}) || !s.mode.IsRegular() {
		return nil, fmt.Errorf("%s is not a file; give the path of a source file", file)
	}
	report, err := q.report()
	if err != nil {
		return nil, err
	}
	p, now, err := q.currentShape(file)
	if err != nil {
		return nil, err
	}
	covered := &FileCoverage{File: file}
	ofNode := make([]LineCoverage, len(now.Nodes))
	hits := map[*batch]map[int32]reach{}
	for _, test := range report.Tests {
		b := test.traced.batch
		if test.Stale == neverRan || test.Unrecorded {
			covered.Unrecorded++
		}
		covered.Incomplete = covered.Incomplete || test.AwaitsRecording()
		if b == nil || b.Revision != p.revision {
			continue
		}
		if hits[b] == nil {
			hits[b] = q.hitsIn(p, b, file, now)
		}
		if r := hits[b][test.traced.Trace]; len(r.all) > 0 {
			slices.Sort(r.all)
			for _, node := range slices.Compact(r.all) {
				ofNode[node].Tests = append(ofNode[node].Tests, len(covered.Tests))
			}
			for _, node := range r.direct {
				ofNode[node].Direct++
			}
			covered.Tests = append(covered.Tests, test)
		}
	}
	for line := range now.spanning() {
		if node := now.statementAt(line); node >= 0 {
			covered.Lines = append(covered.Lines, LineCoverage{Line: line, Tests: ofNode[node].Tests, Direct: ofNode[node].Direct})
		}
	}
	return covered, nil
}

func (q *query) currentShape(file string) (*project, *shape, error) {
	projects := q.answer.detected.projects
	i := slices.IndexFunc(projects, func(p *project) bool { return p.language.IsSource(file) })
	if i < 0 {
		return nil, nil, fmt.Errorf("no coverage is recorded for %s: no test was found in its language", file)
	}
	if err := q.analyse(projects[i], []string{file}); err != nil {
		return nil, nil, err
	}
	now := q.shapeOf(projects[i], file)
	if now == nil {
		return nil, nil, fmt.Errorf("%s cannot be read, is too large, or changed just now; try again", file)
	}
	if now.Invalid != "" {
		return nil, nil, fmt.Errorf("%s has a syntax error; mend it to see its coverage: %s", file, now.Invalid)
	}
	return projects[i], now, nil
}

// reach is the nodes that a trace hit itself, and all that it hit with what it leans on.
type reach struct{ direct, all []int32 }

// hitsIn returns the reach of each of a batch's traces among today's nodes of a file.
func (q *query) hitsIn(p *project, b *batch, file string, now *shape) map[int32]reach {
	hits := map[int32]reach{}
	source := slices.IndexFunc(b.Facts, func(f fact) bool { return f.Kind == sourceFact && f.Name == file })
	if source < 0 {
		return hits
	}
	old := q.shapeIn(p, b, int32(source))
	if old == nil {
		return hits
	}
	moved, d := compare(old, now).moved, b.dependents()
	for _, user := range d.ofFact[source] {
		var nodes []int32
		for _, node := range user.nodes {
			// To be built with a file is not to run it.
			if moved[node] >= 0 && !old.Nodes[node].Links {
				nodes = append(nodes, moved[node])
			}
		}
		hits[user.trace] = reach{nodes, hits[user.trace].all}
		reached := map[int32]bool{}
		for pending := []int32{user.trace}; len(pending) > 0 && len(nodes) > 0; pending = pending[1:] {
			if trace := pending[0]; !reached[trace] {
				reached[trace], hits[trace] = true, reach{hits[trace].direct, append(hits[trace].all, nodes...)}
				pending = append(pending, d.ofTrace[trace]...)
			}
		}
	}
	return hits
}

// statementAt returns the node that stands for a line, or -1: the outermost statement or function that starts there,
// or else the simple statement that continues there.
func (s *shape) statementAt(line int) int32 {
	found := int32(-1)
	for _, node := range s.at(line) {
		switch n := s.Nodes[node]; {
		case n.Start == line && (n.Kind == Statement || n.Kind == Function):
			return node
		case n.Kind == Statement && len(s.children[node]) == 0:
			found = node
		}
	}
	return found
}
