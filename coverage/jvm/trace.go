package jvm

import (
	"maps"
	"path"
	"slices"

	"lanehand/coverage"
)

// reportTraces turns a JVM's spans into traces, and links those that share state.
func (m *machine) reportTraces() {
	start := m.span(everyone)
	kept := newKeeping(m)
	for _, s := range m.spans {
		s.trace.Hits = map[string]coverage.Hits{}
		for file, lines := range s.lines {
			source := m.source(file)
			watched := func(node int) bool { return m.probed[file][source.Nodes[node].Start] }
			s.trace.Hits[file] = coverage.Hits{Nodes: source.Ran(slices.Sorted(maps.Keys(lines)), watched)}
			s.trace.Leans = append(s.trace.Leans, m.log+" statics of "+file)
		}
		kept.note(s)
	}
	m.shareStatics()
	kept.link()
	// A class of constants never loads, and may still be used.
	whole := coverage.Trace{Hits: map[string]coverage.Hits{}, Reads: m.unfollowed}
	for _, file := range m.sources {
		whole.Hits[file] = coverage.Hits{}
	}
	followed := func(file string) bool { return slices.Contains(m.byName[path.Base(file)], file) }
	whole.Reads = slices.Concat(whole.Reads, coverage.Data(m.files, followed), m.ignored())
	m.reporter.Shared(start.key, whole)
	for _, s := range m.spans {
		if s.result == nil {
			m.reporter.Shared(s.key, s.trace)
			continue
		}
		if kept.stores[s] {
			m.reporter.Shared(s.key, s.trace)
		}
		if m.open[s] == 0 && m.wants(s.result) {
			s.trace.Reads = append(s.trace.Reads, m.ancestors(s.result.File, nil)...)
			s.lean(start)
			m.reporter.Finished(*s.result, &s.trace)
		}
	}
}

// shareStatics credits each static initialiser, which runs once, to all who run a file that names its class.
func (m *machine) shareStatics() {
	byName := map[string][]string{}
	for number, files := range m.classes {
		s := m.spans[initialiser(number)]
		for _, file := range files {
			for _, node := range m.source(file).Nodes {
				for _, name := range node.Defines {
					if s != nil && node.Parent < 0 && name[0] == '.' && !slices.Contains(byName[name], s.key) {
						byName[name] = append(byName[name], s.key)
					}
				}
			}
		}
	}
	for file := range m.probed {
		source, leans := m.source(file), map[string]bool{}
		for _, node := range source.Nodes {
			for _, name := range slices.Concat(node.Uses, node.Defines) {
				for _, key := range byName[name] {
					leans[key] = true
				}
			}
		}
		m.reporter.Shared(m.log+" statics of "+file, coverage.Trace{Leans: slices.Collect(maps.Keys(leans))})
	}
}
