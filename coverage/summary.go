package coverage

import (
	"context"
	"maps"
	"slices"
)

// FileSummary counts a source file's lines: those that can run, and those of them that some test runs.
type FileSummary struct {
	File              string
	Covered, Runnable int
}

// Summary counts the lines of each source in the workspace that a test has loaded. Test code is left out.
func (e *Engine) Summary(ctx context.Context, w *Workspace) ([]FileSummary, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	report, err := q.report()
	if err != nil {
		return nil, err
	}
	t := tally{query: q, shapes: map[string]*shape{}, hit: map[string]map[int32]bool{}}
	byBatch := map[*batch][]State{}
	for _, test := range report.Tests {
		if b := test.traced.batch; b != nil {
			byBatch[b] = append(byBatch[b], test)
		}
	}
	for b, tests := range byBatch {
		t.add(b, tests)
	}
	for _, p := range q.answer.detected.projects {
		for _, file := range p.TestCode {
			delete(t.shapes, file)
		}
	}
	var summaries []FileSummary
	for _, file := range slices.Sorted(maps.Keys(t.shapes)) {
		summary := FileSummary{File: file}
		for line := range t.shapes[file].spanning() {
			if node := t.shapes[file].statementAt(line); node >= 0 {
				if summary.Runnable++; t.hit[file][node] {
					summary.Covered++
				}
			}
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

// tally gathers today's nodes that any test hit, by file.
type tally struct {
	*query
	shapes map[string]*shape
	hit    map[string]map[int32]bool
}

func (t tally) add(b *batch, tests []State) {
	p, reached := tests[0].project, map[int32]bool{}
	var pending []int32
	for _, test := range tests {
		pending = append(pending, test.traced.Trace)
	}
	nodes := map[int32][]int32{}
	for ; len(pending) > 0; pending = pending[1:] {
		if trace := pending[0]; !reached[trace] {
			reached[trace], pending = true, append(pending, b.Traces[trace].Leans...)
			for _, source := range b.Traces[trace].Sources {
				nodes[source.Fact] = append(nodes[source.Fact], source.Nodes...)
			}
		}
	}
	for source, hits := range nodes {
		f := b.Facts[source]
		// Judging the tests has analysed every file that changed.
		old, now := t.shapeIn(p, b, source), t.shapeOf(p, f.Name)
		if old == nil || now == nil || now.Invalid != "" {
			continue
		}
		if t.shapes[f.Name] == nil {
			t.shapes[f.Name], t.hit[f.Name] = now, map[int32]bool{}
		}
		moved := compare(old, now).moved
		for _, node := range hits {
			t.hit[f.Name][moved[node]] = true
		}
	}
}
