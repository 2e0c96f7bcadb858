package rust

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// example is a program that example.sh has kept. Its shared trace has its folder for a key.
type example struct {
	folder string
	// mark starts with the file and line of its one example. It is "" for an example that has its own main, and for
	// the examples that rustdoc merges from the 2024 edition on.
	mark string
}

var (
	exampleMain = regexp.MustCompile(`_doctest_main_(\w+)`)
	notInName   = regexp.MustCompile(`[^A-Za-z0-9]`)
)

// readExamples reports what each program of examples ran.
func (r *run) readExamples() []example {
	libraries := r.libraryFiles()
	loaded := coverage.Trace{Hits: map[string]coverage.Hits{}, Names: []string{surface}, Leans: []string{dataKey}}
	for _, file := range libraries {
		if r.isOwnSource(file) {
			loaded.Hits[file] = coverage.Hits{}
		}
	}
	r.reporter.Shared(surfaceKey, loaded)
	r.reporter.Shared(librariesKey, coverage.Trace{Reads: libraries, Leans: []string{environmentKey}})
	var examples []example
	// If the folder cannot be read, no example has coverage.
	entries, _ := os.ReadDir(r.job)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "example-") {
			examples = append(examples, r.readExample(filepath.Join(r.job, entry.Name()), libraries))
		}
	}
	return examples
}

func (r *run) readExample(folder string, libraries []string) example {
	e := example{folder: folder}
	program := filepath.Join(folder, "program")
	counts, processes, unread := r.takeProfiles(filepath.Join(folder, "run"))
	if match := exampleMain.FindStringSubmatch(r.w.Text(program)); match != nil && processes == 1 {
		e.mark = match[1]
	}
	m, unmapped := r.mapSources(program, libraries)
	foreign := func(id functionID) bool { return m.functions[id] == nil }
	if unread != nil || unmapped != nil || slices.ContainsFunc(slices.Collect(maps.Keys(counts)), foreign) {
		r.reporter.Shared(folder, coverage.Trace{Leans: []string{librariesKey}})
		return e
	}
	// Nothing shows what the example's own code does, so it may have panicked, and may call what has no counter.
	hits, used := m.hits(counts, true, slices.Collect(maps.Keys(m.uncounted))...)
	trace := r.traceOf(hits, used)
	// Merged examples start each other.
	if starts := r.addUses(trace, filepath.Join(folder, "run"), m, used); starts && processes == 1 {
		trace.Trees = []string{"."}
	}
	r.reporter.Shared(folder, *trace)
	return e
}

// programsOf returns the keys of the traces that stand for an example which has run.
func programsOf(t test, examples []example) []string {
	place := docName.FindStringSubmatch(t.filter + ": test")
	mark := notInName.ReplaceAllString(place[2], "_") + "_" + place[4] + "_"
	var own, unmarked []string
	for _, e := range examples {
		if strings.HasPrefix(e.mark, mark) {
			own = append(own, e.folder)
		} else if e.mark == "" {
			unmarked = append(unmarked, e.folder)
		}
	}
	switch {
	case len(own) > 0:
		return own
	case len(unmarked) > 0:
		return unmarked
	}
	// Before Rust 1.89, Cargo starts examples through no runner.
	return []string{librariesKey}
}

func (r *run) libraryFiles() []string {
	var files []string
	for _, artifact := range r.artifacts {
		if artifact.Target.isLibrary() && !artifact.Profile.Test {
			in, _ := r.inputsOf(artifact)
			files = append(files, in.files...)
		}
	}
	return files
}
