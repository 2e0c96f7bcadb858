package rust

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// programMap is a program's mapping, laid over its sources.
type programMap struct {
	functions mapping
	files     map[string]*mappedFile
	// uncounted has the functions for which the compiler made no counter, by each name that may lead to them.
	uncounted map[string][]place
	// listsVariables is set if it may go through the environment.
	listsVariables bool
}

type mappedFile struct {
	*parsed
	// starts are where its regions start, in order.
	starts []braces.Position
}

type place struct {
	file string
	node int
}

// mapProgram maps a test program, and reports the sources that it links.
func (r *run) mapProgram(p *program) (*programMap, error) {
	needed := map[string]bool{}
	r.needs(filepath.Dir(p.Manifest), needed)
	var files []string
	for _, artifact := range r.artifacts {
		linked := artifact.Target.isLibrary() && !artifact.Profile.Test && needed[filepath.Dir(artifact.Manifest)]
		if linked || artifact.Executable == p.Executable {
			in, _ := r.inputsOf(artifact)
			files = append(files, in.files...)
		}
	}
	m, err := r.mapSources(p.Executable, files)
	if err != nil {
		return nil, err
	}
	loaded := coverage.Trace{Hits: map[string]coverage.Hits{}, Leans: []string{dataKey}}
	for file := range m.files {
		loaded.Hits[file] = coverage.Hits{}
	}
	r.reporter.Shared(p.Executable, loaded)
	return m, nil
}

// isOwnSource leaves out included data, and what a build script has written.
func (r *run) isOwnSource(file string) bool {
	return strings.HasSuffix(file, ".rs") && !coverage.Within(r.folder, file)
}

func (r *run) mapSources(executable string, files []string) (*programMap, error) {
	functions, err := readMapping(executable)
	if err != nil {
		return nil, err
	}
	m := &programMap{functions: functions, files: map[string]*mappedFile{}, uncounted: map[string][]place{}}
	m.listsVariables = listsVariables(executable)
	for _, file := range files {
		if r.isOwnSource(file) {
			m.files[file] = &mappedFile{parsed: r.source(file)}
		}
	}
	counted := false
	for _, f := range functions {
		for _, region := range f.regions {
			if file := m.files[region.file]; file != nil {
				file.starts = append(file.starts, region.start)
				counted = true
			}
		}
	}
	if !counted {
		return nil, fmt.Errorf("its program's coverage map names none of its sources, as with --remap-path-prefix")
	}
	for name, file := range m.files {
		slices.SortFunc(file.starts, comparePositions)
		m.noteUncounted(name, file)
	}
	return m, nil
}

func comparePositions(a, b braces.Position) int {
	switch {
	case a.Before(b):
		return -1
	case b.Before(a):
		return 1
	}
	return 0
}

// startsBetween reports whether a region starts at from, or after it and before to.
func (f *mappedFile) startsBetween(from, to braces.Position) bool {
	at, _ := slices.BinarySearchFunc(f.starts, from, comparePositions)
	return at < len(f.starts) && f.starts[at].Before(to)
}

// watched reports whether a region starts in the part of a statement that runs whenever the statement does.
func (f *mappedFile) watched(node int) bool {
	own := f.Own[node]
	end := braces.Position{Line: f.Nodes[node].End + 1}
	for i, t := range own {
		if t.Is("{", "|", "||", "&&", "?") || t.Kind == braces.Group && own.At(i-1).Is("!") {
			end = t.Start
			break
		}
	}
	return f.startsBetween(own[0].Start, end)
}

// noteUncounted finds what a macro has rewritten beyond recognition. It counts as run by all who name it.
func (m *programMap) noteUncounted(name string, f *mappedFile) {
	for i, node := range f.Nodes {
		if node.Kind != coverage.Function || f.startsBetween(braces.Position{Line: node.Start}, braces.Position{Line: node.End + 1}) {
			continue
		}
		for outer := i; outer >= 0; outer = f.Nodes[outer].Parent {
			if !hasMacro(f.Own[outer]) {
				continue
			}
			for _, defined := range slices.Concat(node.Defines, f.Nodes[outer].Defines) {
				m.uncounted[defined] = append(m.uncounted[defined], place{name, i})
			}
		}
	}
}

// hasMacro reports whether an item has an attribute that may rewrite it, or hide it from coverage.
func hasMacro(item braces.Tokens) bool {
	inert := strings.Fields("cfg test ignore should_panic inline cold must_use doc allow expect warn deny deprecated track_caller")
	for i, t := range item {
		if t.Is("[") && item.At(i-1).Is("#") && !t.Inner.At(0).Is(inert...) {
			return true
		}
	}
	return false
}

// hits returns the nodes that ran, and the names that they use. With abruptly, all of each entered function counts.
// The given names are taken to be used.
func (m *programMap) hits(counts profile, abruptly bool, given ...string) (map[string]coverage.Hits, names) {
	lines := map[string][]int{}
	for id, counters := range counts {
		f := m.functions[id]
		if f == nil {
			continue
		}
		count := f.counter(counters)
		for _, region := range f.regions {
			if !abruptly && count(region.term) == 0 {
				continue
			}
			for line := region.start.Line; line <= region.end; line++ {
				lines[region.file] = append(lines[region.file], line)
			}
		}
	}
	hits, used := map[string]coverage.Hits{}, names{}
	var add func(file string, nodes []int)
	use := func(names []string) {
		for _, name := range names {
			if used[name] {
				continue
			}
			used[name] = true
			for _, p := range m.uncounted[name] {
				add(p.file, m.files[p.file].Below(p.node))
			}
		}
	}
	add = func(file string, nodes []int) {
		hits[file] = coverage.Hits{Nodes: append(hits[file].Nodes, nodes...)}
		for _, node := range nodes {
			use(m.files[file].Nodes[node].Uses)
		}
	}
	use(given)
	for name, ran := range lines {
		if file := m.files[name]; file != nil {
			slices.Sort(ran)
			add(name, file.Ran(ran, file.watched))
		}
	}
	return hits, used
}
