package rust

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// The keys of the traces that every test, and every example in the documentation, leans on.
const (
	dataKey = "data"
	docsKey = "docs"
)

// parsed is a source as a run needs it.
type parsed struct {
	*source
	// functions gives the line of each function, by its path from the file's module.
	functions func() map[string]int
}

func (r *run) source(file string) *parsed {
	load, _ := r.sources.LoadOrStore(file, sync.OnceValue(func() *parsed {
		s := parse([]byte(r.w.Text(file)))
		return &parsed{source: s, functions: sync.OnceValue(s.functionLines)}
	}))
	return load.(func() *parsed)()
}

func (s *source) functionLines() map[string]int {
	lines := map[string]int{}
	for _, node := range s.Nodes {
		if node.Kind != coverage.Function {
			continue
		}
		name := node.Name
		for outer := node.Parent; outer >= 0; outer = s.Nodes[outer].Parent {
			name = s.Nodes[outer].Name + "::" + name
		}
		lines[name] = node.Start
	}
	return lines
}

var (
	// rerun is how a build script says what it has read.
	rerun = regexp.MustCompile(`(?m)^cargo::?rerun-if-(env-)?changed=(.+)$`)
	// variable is a string that may name an environment variable.
	variable = regexp.MustCompile(`"([A-Z][A-Z0-9_]+)"|\bvar(?:_os)?\("(\w+)"`)
)

// data is what any test may depend on without a counter showing it: files, variables, and code that ran in the build.
func (r *run) data() coverage.Trace {
	var t coverage.Trace
	followed, compileTime := map[string]bool{}, r.compileTime()
	for _, artifact := range r.artifacts {
		in, known := r.inputsOf(artifact)
		dir := filepath.Dir(artifact.Manifest)
		owner := r.owner(dir)
		plain := owner != nil && owner.dir() == dir && !compileTime[dir] && !artifact.Target.is("proc-macro", "custom-build")
		if !known && artifact.Profile.Test {
			t.Trees = []string{"."}
		}
		t.Variables = append(t.Variables, in.variables...)
		for _, file := range in.files {
			if plain && strings.HasSuffix(file, ".rs") {
				followed[file] = true
			} else {
				t.Reads = append(t.Reads, file)
			}
		}
	}
	for file := range followed {
		text := r.w.Text(file)
		t.Reads = append(t.Reads, included(file, text)...)
		for _, match := range variable.FindAllStringSubmatch(text, -1) {
			t.Variables = append(t.Variables, match[1]+match[2])
		}
	}
	for _, script := range r.scripts {
		r.addScript(&t, script)
	}
	t.Reads = append(t.Reads, coverage.Data(r.files, func(file string) bool { return followed[r.w.Abs(file)] })...)
	return t
}

var includes = regexp.MustCompile(`\binclude(?:_str|_bytes)?!\s*\(\s*"([^"]+\.rs)"`)

// included returns the sources that a file takes in as text, which need not consist of items.
func included(file, text string) []string {
	var files []string
	for _, match := range includes.FindAllStringSubmatch(text, -1) {
		files = append(files, filepath.Join(filepath.Dir(file), match[1]))
	}
	return files
}

func (r *run) addScript(t *coverage.Trace, script message) {
	at := slices.IndexFunc(r.artifacts, func(m message) bool { return m.Package == script.Package })
	for _, match := range rerun.FindAllStringSubmatch(r.w.Text(filepath.Join(script.OutDir, "../output")), -1) {
		switch name := match[2]; {
		case match[1] != "":
			t.Variables = append(t.Variables, name)
		case filepath.IsAbs(name):
			t.Reads = append(t.Reads, name)
		case at >= 0:
			watched := r.w.Rel(filepath.Join(filepath.Dir(r.artifacts[at].Manifest), name))
			outside := func(file string) bool { return !coverage.Within(watched, file) }
			t.Reads = append(append(t.Reads, watched), slices.DeleteFunc(slices.Clone(r.files), outside)...)
		}
	}
}

// programMap is a program's mapping, laid over its sources.
type programMap struct {
	functions mapping
	files     map[string]*mappedFile
	// uncounted has the functions for which the compiler made no counter, by each name that may lead to them.
	uncounted map[string][]place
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

func (r *run) mapProgram(p *program) (*programMap, error) {
	functions, err := readMapping(p.Executable)
	if err != nil {
		return nil, err
	}
	m := &programMap{functions: functions, files: map[string]*mappedFile{}, uncounted: map[string][]place{}}
	loaded := coverage.Trace{Hits: map[string]coverage.Hits{}, Leans: []string{dataKey}}
	needed := map[string]bool{}
	r.needs(filepath.Dir(p.Manifest), needed)
	for _, artifact := range r.artifacts {
		linked := artifact.Target.isLibrary() && !artifact.Profile.Test && needed[filepath.Dir(artifact.Manifest)]
		if !linked && artifact.Executable != p.Executable {
			continue
		}
		in, _ := r.inputsOf(artifact)
		for _, file := range in.files {
			if strings.HasSuffix(file, ".rs") && !coverage.Within(r.folder, file) {
				loaded.Hits[file] = coverage.Hits{}
				m.files[file] = &mappedFile{parsed: r.source(file)}
			}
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
	r.reporter.Shared(p.Executable, loaded)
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

var (
	// abrupt names lead to functions that never return, whose derived counts are then too low.
	abrupt = braces.Global("spawn", "spawn_blocking", "catch_unwind", "resume_unwind", "set_hook", "should_panic", "exit")
	// opaque names start other programs.
	opaque = braces.Global("cargo_bin", "cargo_bin_cmd", "TestCases", "trybuild", "trycmd", "current_exe", "xshell", "duct")
)

// trace reads what a test's process counted, and removes its files.
func (r *run) trace(t test, stem string, panicked bool) *coverage.Trace {
	profiles, _ := filepath.Glob(strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(stem) + "-*.profraw")
	defer func() {
		for _, file := range profiles {
			_ = os.Remove(file)
		}
	}()
	m, err := t.program.mapping()
	if err != nil {
		return &coverage.Trace{Doubt: err.Error()}
	}
	if len(profiles) == 0 {
		return &coverage.Trace{Doubt: "its process left no profile"}
	}
	trace := &coverage.Trace{Hits: map[string]coverage.Hits{}, Leans: []string{t.program.Executable}}
	counts := profile{}
	for _, file := range profiles {
		found, err := readProfile([]byte(r.w.Text(file)))
		if err != nil {
			return &coverage.Trace{Doubt: err.Error()}
		}
		maps.Copy(counts, found)
	}
	hits, used := m.hits(counts, panicked)
	uses := func(name string) bool { return used[name] }
	if !panicked && slices.ContainsFunc(abrupt, uses) {
		hits, used = m.hits(counts, true)
	}
	for file, nodes := range hits {
		trace.Hits[r.w.Rel(file)] = nodes
	}
	starts := used[".Command"] && slices.ContainsFunc(braces.Global("output", "status", "spawn", "exec", "assert"), uses)
	// A second profile is that of a program of the workspace.
	if starts || slices.ContainsFunc(opaque, uses) || len(profiles) > 1 || t.filter == "" {
		trace.Trees = []string{"."}
	}
	return trace
}

// hits returns the nodes that ran, and the names that they use. With abruptly, all of each entered function counts.
func (m *programMap) hits(counts profile, abruptly bool) (map[string]coverage.Hits, map[string]bool) {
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
	hits, used := map[string]coverage.Hits{}, map[string]bool{}
	var add func(file string, nodes []int)
	add = func(file string, nodes []int) {
		hits[file] = coverage.Hits{Nodes: append(hits[file].Nodes, nodes...)}
		for _, node := range nodes {
			for _, name := range m.files[file].Nodes[node].Uses {
				if used[name] {
					continue
				}
				used[name] = true
				for _, p := range m.uncounted[name] {
					add(p.file, m.files[p.file].Below(p.node))
				}
			}
		}
	}
	for name, ran := range lines {
		if file := m.files[name]; file != nil {
			slices.Sort(ran)
			add(name, file.Ran(ran, file.watched))
		}
	}
	return hits, used
}
