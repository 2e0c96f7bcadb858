package rust

import (
	"cmp"
	"errors"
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

// The keys of shared traces.
const (
	// Every test leans on this.
	dataKey = "data"
	// Every example in the documentation leans on surfaceKey, and one with no coverage also on librariesKey.
	surfaceKey   = "surface"
	librariesKey = "libraries"
	// These stand for what a test may have read unseen.
	environmentKey = "environment"
	sourcesKey     = "sources"
)

// parsed is a source as a run needs it.
type parsed struct {
	*source
	// functions gives the line of each function, and of each word in a macro's call that may become one, by its path from the file's module.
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
	for i, node := range s.Nodes {
		module := ""
		for outer := node.Parent; outer >= 0; outer = s.Nodes[outer].Parent {
			module = s.Nodes[outer].Name + "::" + module
		}
		if node.Kind == coverage.Function {
			lines[module+node.Name] = node.Start
		}
		for _, t := range s.Own[i] {
			if node.Kind == coverage.Statement && t.Kind == braces.Word && lines[module+t.Text] == 0 {
				lines[module+t.Text] = t.Start.Line
			}
		}
	}
	return lines
}

// rerun is how a build script says what it has read.
var rerun = regexp.MustCompile(`(?m)^cargo::?rerun-if-(env-)?changed=(.+)$`)

// data is what any test may depend on without a counter showing it: files, and what the build read or ran.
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
		t.Reads = append(t.Reads, included(file, r.w.Text(file))...)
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

var (
	// abrupt names lead to functions that never return, whose derived counts are then too low.
	abrupt = braces.Global("spawn", "spawn_blocking", "catch_unwind", "resume_unwind", "set_hook", "should_panic", "exit")
	// opaque names start other programs.
	opaque = braces.Global("cargo_bin", "cargo_bin_cmd", "TestCases", "trybuild", "trycmd", "current_exe", "xshell", "duct")
)

// trace reads what a test's process counted.
func (r *run) trace(t test, stem string, panicked bool) *coverage.Trace {
	counts, processes, unread := r.takeProfiles(stem)
	m, unmapped := t.program.mapping()
	if err := cmp.Or(unmapped, unread); err != nil {
		return &coverage.Trace{Doubt: err.Error()}
	}
	hits, used := m.hits(counts, panicked)
	if !panicked && used.any(abrupt) {
		hits, used = m.hits(counts, true)
	}
	trace := r.traceOf(hits, used)
	trace.Leans = []string{t.program.Executable}
	starts := r.addUses(trace, stem, m, used)
	// A second profile is that of a program of the workspace.
	if starts || processes > 1 || t.filter == "" {
		trace.Trees = []string{"."}
	}
	return trace
}

// takeProfiles reads the profiles that are named after stem, one for each process, and removes them.
func (r *run) takeProfiles(stem string) (counts profile, processes int, err error) {
	files, _ := filepath.Glob(strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(stem) + "-*.profraw")
	if len(files) == 0 {
		return nil, 0, errors.New("its process left no profile")
	}
	counts = profile{}
	for _, file := range files {
		found, unread := readProfile([]byte(r.w.Text(file)))
		err = cmp.Or(err, unread)
		maps.Copy(counts, found)
		_ = os.Remove(file)
	}
	return counts, len(files), err
}

// names is a set of those that code uses.
type names map[string]bool

func (n names) any(wanted []string) bool {
	return slices.ContainsFunc(wanted, func(name string) bool { return n[name] })
}

func (r *run) traceOf(hits map[string]coverage.Hits, used names) *coverage.Trace {
	trace := &coverage.Trace{Hits: map[string]coverage.Hits{}}
	for file, nodes := range hits {
		trace.Hits[r.w.Rel(file)] = nodes
	}
	starts := used[".Command"] && used.any(braces.Global("output", "status", "spawn", "exec", "assert"))
	if starts || used.any(opaque) {
		trace.Trees = []string{"."}
	}
	return trace
}
