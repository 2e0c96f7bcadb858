package golang

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
)

// owner is what the recorder wrote about the set-up, a test or a span.
type owner struct {
	trace coverage.Trace
	nodes map[*unit][]int
	// ended is set for a test whose last turn closed it. Otherwise some of its hits were never written.
	ended bool
	// skipped is set for a subtest that was left out.
	skipped bool
	// follows are the tests that left a variable which it read.
	follows []string
}

const setupOwner = "setup"

// traces reads a binary's trace file. It reports the shared traces, and returns each test's; under "", that of a test
// that never started.
func (o *overlay) traces(b *binary, r coverage.Reporter) map[string]*coverage.Trace {
	content, err := os.ReadFile(filepath.Join(o.dir, b.id+".trace"))
	owners := o.readOwners(string(content))
	if err != nil || owners == nil {
		return nil
	}
	shared := newSharing(b)
	setup := shared.key(setupOwner)
	traces := map[string]*coverage.Trace{"": {Leans: []string{setup}}}
	for name, own := range owners {
		own.trace.Hits = map[string]coverage.Hits{}
		for u, nodes := range own.nodes {
			own.trace.Hits[u.path] = coverage.Hits{Nodes: nodes}
		}
		test, isTest := strings.CutPrefix(name, "test ")
		switch {
		case name == setupOwner:
			own.trace.Leans = shared.ofSetup(own.nodes)
			r.Shared(setup, own.trace)
		case !isTest, strings.Contains(test, "/") && own.ended:
			own.trace.Leans = shared.of(own.nodes)
			r.Shared(shared.key(name), own.trace)
		case own.ended && !strings.Contains(test, "/"):
			own.trace.Leans = append(shared.of(own.nodes), setup)
			traces[test] = &own.trace
		}
	}
	for name, own := range owners {
		row := strings.TrimPrefix(name, "test ")
		if test, _, isRow := strings.Cut(row, "/"); isRow && traces[test] != nil {
			addRow(traces[test], row, map[bool]string{false: shared.key(name)}[own.skipped])
		}
	}
	shareSetters(owners, traces, shared, r)
	r.Shared(setup, o.linkedTrace(b))
	shared.report(r)
	return traces
}

// shareSetters has whoever read a variable lean on the test that left it, with all that one's rows.
func shareSetters(owners map[string]*owner, traces map[string]*coverage.Trace, shared *sharing, r coverage.Reporter) {
	setters := map[string]bool{}
	for name, own := range owners {
		for _, setter := range own.follows {
			setters[setter] = true
			follows := coverage.Trace{Leans: []string{shared.key("test " + setter)}}
			if test := traces[strings.TrimPrefix(name, "test ")]; test != nil {
				test.Leans = append(test.Leans, follows.Leans...)
			} else {
				r.Shared(shared.key(name), follows)
			}
		}
	}
	for setter := range setters {
		if trace := traces[setter]; trace != nil {
			rows := slices.DeleteFunc(slices.Collect(maps.Values(trace.Parts)), func(key string) bool { return key == "" })
			r.Shared(shared.key("test "+setter), *trace)
			r.Shared(shared.key("test "+setter), coverage.Trace{Leans: rows})
		}
	}
}

// addRow leaves the test stale if the row has not ended, since its key is then never reported.
func addRow(test *coverage.Trace, name, key string) {
	if test.Parts == nil {
		test.Parts = map[string]string{}
	}
	test.Parts[name] = key
}

// readOwners returns nil for a damaged trace.
func (o *overlay) readOwners(content string) map[string]*owner {
	owners := map[string]*owner{setupOwner: {nodes: map[*unit][]int{}}}
	for line := range strings.Lines(content) {
		line, whole := strings.CutSuffix(line, "\n")
		name, line, _ := strings.Cut(line, "\t")
		kind, value, _ := strings.Cut(line, "\t")
		if !whole {
			break
		}
		own := owners[name]
		if own == nil {
			own = &owner{nodes: map[*unit][]int{}}
			// What is kept of the trace must not hold on to all its text.
			owners[strings.Clone(name)] = own
		}
		if u := o.units[kind]; u != nil {
			if !own.hit(u, value) {
				return nil
			}
		} else if kind == "turn" {
			own.ended, own.skipped = value == "0", value == "skipped"
		} else if text, err := strconv.Unquote(value); err == nil && !o.p.Detail.(*toolchain).owns(text) || kind == "start" {
			own.note(kind, strings.Clone(text))
		}
	}
	return owners
}

// hit takes a list of a unit's flags, and reports whether that is whole.
func (o *owner) hit(u *unit, flags string) bool {
	nodes := o.nodes[u]
	for text := range strings.FieldsSeq(flags) {
		flag, err := strconv.Atoi(text)
		if err != nil || flag < 0 || flag >= len(u.blocks) {
			return false
		}
		nodes = append(nodes, u.blocks[flag]...)
	}
	o.nodes[u] = nodes
	return true
}

func (o *owner) note(kind, value string) {
	switch t := &o.trace; kind {
	case "variable":
		t.Variables = append(t.Variables, value)
	case "follows":
		o.follows = append(o.follows, value)
	case "probe":
		t.Examine(value)
	case "read":
		t.Reads = append(t.Reads, value)
	case "write":
		t.Writes = append(t.Writes, value)
	case "start":
		t.Reads, t.Trees = append(t.Reads, value), []string{"."}
	}
}

// linkedTrace is what every test of a binary depends on by being in it.
func (o *overlay) linkedTrace(b *binary) coverage.Trace {
	t := coverage.Trace{Hits: map[string]coverage.Hits{}}
	for _, pkg := range b.linked {
		t.Reads = append(t.Reads, pkg.paths(pkg.CFiles, pkg.CXXFiles, pkg.HFiles, pkg.SFiles, pkg.SysoFiles)...)
		if pkg.vendored() {
			t.Reads = append(t.Reads, pkg.paths(pkg.GoFiles, pkg.CgoFiles, pkg.EmbedFiles)...)
			continue
		}
		if pkg.Module.GoMod != "" {
			t.Reads = append(t.Reads, pkg.Module.GoMod)
		}
		// An edit may bring these into the build.
		for _, file := range pkg.paths(pkg.IgnoredGoFiles) {
			if pkg == b.localPackage || !strings.HasSuffix(file, "_test.go") {
				t.Hits[file] = coverage.Hits{}
			}
		}
	}
	for _, u := range b.units() {
		t.Hits[u.path] = coverage.Hits{Nodes: u.alwaysHit()}
	}
	return t
}

// units are the Go files in a binary: other packages' tests are not.
func (b *binary) units() []*unit {
	var units []*unit
	for _, pkg := range b.linked {
		for _, u := range pkg.units {
			if pkg == b.localPackage || u.variant == packageVariant {
				units = append(units, u)
			}
		}
	}
	return units
}

// alwaysHit returns the nodes that run, or may, without setting a flag.
func (u *unit) alwaysHit() []int {
	var nodes []int
	for i, node := range u.outline.Nodes {
		if u.opaque || node.Links || node.Parent < 0 && node.Kind == coverage.Statement && node.End > 0 {
			nodes = append(nodes, i)
		}
	}
	return nodes
}
