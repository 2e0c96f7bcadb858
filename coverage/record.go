package coverage

import (
	"maps"
	"path"
	"slices"

	"lanehand/server/proc"
)

// recorder turns what a run reported into a batch.
type recorder struct {
	*query
	project *project
	before  *snapshot
	found   *collector
	batch   *batch
	facts   map[fact]int32
	// shared and trees find traces by their key and their folder.
	shared, trees map[string]int32
	// names caches Workspace.Rel, and is "" for a transient path.
	names map[string]string
	// copies finds the traces that have been carried over from earlier runs, and moves the nodes of their sources.
	copies map[earlier]int32
	moves  map[earlier][]int32
}

const noTrace = "its coverage was not recorded"

// record saves a run's listings, results and traces.
func (q *query) record(pl *plan, before *snapshot, found *collector) error {
	q.answer = nil
	for _, target := range pl.targets {
		delete(q.broken, target.File)
	}
	maps.Copy(q.broken, found.broken)
	if err := q.recordListings(before, found); err != nil || len(found.order) == 0 {
		return err
	}
	r := &recorder{
		query: q, project: pl.project, before: before, found: found,
		batch: &batch{Root: q.w.Root, Project: pl.project.key(), Revision: pl.project.revision, Tree: before.tree},
		facts: map[fact]int32{}, shared: map[string]int32{}, trees: map[string]int32{}, names: map[string]string{},
		copies: map[earlier]int32{}, moves: map[earlier][]int32{},
	}
	r.batch.Toolchain = pl.project.Toolchain
	r.batch.Plain, r.batch.Took = pl.plain, found.took
	if err := r.prepare(); err != nil {
		return err
	}
	setup := r.store(r.setupTrace())
	convert := r.convert
	if pl.plain {
		whole := r.store(r.plainTrace())
		convert = func(*Trace) storedTrace { return storedTrace{Leans: []int32{whole}} }
	}
	for _, id := range found.order {
		result := found.results[id]
		stored := storedTrace{Doubt: noTrace}
		if trace := found.traces[id]; trace != nil {
			stored = convert(trace)
		}
		if _, broken := found.broken[result.File]; broken {
			stored.Doubt = fileFailed
		}
		stored.Leans = append(stored.Leans, setup)
		whole := record{Result: result, Trace: r.store(stored)}
		if trace := found.traces[id]; trace != nil && len(trace.Parts) > 0 {
			whole = r.withParts(whole, trace.Parts, pl.kept[id])
		}
		r.batch.Records = append(r.batch.Records, whole)
	}
	values := make([]string, len(r.batch.Facts))
	for i, f := range r.batch.Facts {
		values[i], pl.loaded[f.Name] = f.Name+" "+f.Value, pl.loaded[f.Name] || f.Kind == sourceFact
	}
	r.batch.Content = digest(slices.Sorted(slices.Values(values)))
	r.batch.Cost = costOf(r.batch, pl.expected)
	return q.history.add(r.batch)
}

func (q *query) recordListings(before *snapshot, found *collector) error {
	listed := map[string]bool{}
	for _, tests := range found.listings {
		for _, test := range tests {
			listed[test.ID()] = true
		}
	}
	for _, id := range found.order {
		// Some tests come to exist only as others run.
		test := found.results[id].Test
		if tests, ok := found.listings[test.File]; ok && !listed[id] {
			found.listings[test.File] = append(tests, test)
		}
	}
	for file, tests := range found.listings {
		_, broken := found.broken[file]
		if now := q.tree.load(file); (!broken || len(tests) > 0) && !before.edited(sourceFact, file, now) {
			if err := q.blobs.remember(listingKey(before.setup, file, now.version), tests); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare notes what the tests wrote, and has all the sources that they touched analysed at once.
func (r *recorder) prepare() error {
	for id, trace := range r.found.traces {
		if test := r.found.results[id].Test; r.project.language.IsSource(test.File) {
			merge(trace, Trace{Hits: map[string]Hits{test.File: {Entered: []int{test.Line}}}})
		}
	}
	traces := r.found.everyTrace()
	sources, trees := map[string]bool{}, map[string]bool{}
	for _, trace := range traces {
		for _, file := range trace.Writes {
			r.before.noteWritten(r.w.Rel(file))
		}
	}
	if r.batch.Plain {
		return nil
	}
	for _, trace := range traces {
		for file := range trace.Hits {
			sources[r.name(file)] = true
		}
		for _, dir := range trace.Trees {
			trees[r.w.Rel(dir)] = true
		}
	}
	for dir := range trees {
		for _, file := range r.tree.filesUnder(dir) {
			sources[file] = true
		}
	}
	maps.DeleteFunc(sources, func(file string, _ bool) bool { return !r.project.language.IsSource(file) })
	return r.analyse(r.project, slices.Sorted(maps.Keys(sources)))
}

func (r *recorder) setupTrace() storedTrace {
	t := storedTrace{Facts: []int32{r.fact(toolchainFact, "")}}
	for _, input := range r.project.Inputs {
		t.Facts = append(t.Facts, r.fact(contentFact, input))
	}
	for _, name := range r.project.Variables {
		t.Facts = append(t.Facts, r.fact(variableFact, name))
	}
	t.Facts = append(t.Facts, r.fact(setupFact, ""))
	if r.project.OpenScope {
		r.fact(sourcesFact, r.project.Dir)
	}
	if r.project.UnseenReads {
		t.Facts = append(t.Facts, r.fact(hiddenFact, ""))
		for _, file := range r.tree.unsearched() {
			r.noteOutput(file)
			t.Facts = append(t.Facts, r.fact(contentFact, file))
		}
	}
	return t
}

func (r *recorder) convert(trace *Trace) storedTrace {
	t := storedTrace{Doubt: trace.Doubt, Contends: trace.contends(), Names: slices.Compact(slices.Sorted(slices.Values(trace.Names)))}
	for _, file := range slices.Sorted(maps.Keys(trace.Hits)) {
		r.addSource(&t, r.name(file), trace.Hits[file])
	}
	for kind, paths := range map[factKind][]string{contentFact: trace.Reads, presenceFact: trace.Probes} {
		for _, file := range paths {
			if name := r.name(file); name != "" {
				t.Facts = append(t.Facts, r.fact(kind, name))
			}
		}
	}
	for _, name := range trace.Variables {
		if !proc.Volatile.MatchString(name) {
			t.Facts = append(t.Facts, r.fact(variableFact, name))
		}
	}
	for _, dir := range trace.Trees {
		t.Leans = append(t.Leans, r.once(r.trees, r.w.Rel(dir), r.treeTrace))
	}
	for _, key := range trace.Leans {
		t.Leans = append(t.Leans, r.once(r.shared, key, r.sharedTrace))
	}
	slices.Sort(t.Facts)
	slices.Sort(t.Leans)
	t.Facts, t.Leans = slices.Compact(t.Facts), slices.Compact(t.Leans)
	return t
}

func (r *recorder) addSource(t *storedTrace, file string, hits Hits) {
	if file == "" {
		return
	}
	s := r.shapeOf(r.project, file)
	if s == nil || s.Invalid != "" {
		t.Facts = append(t.Facts, r.fact(contentFact, file))
		return
	}
	t.Sources = append(t.Sources, sourceHits{Fact: r.fact(sourceFact, file), Nodes: s.resolve(hits)})
	if s.FolderScope {
		r.fact(siblingsFact, path.Dir(file))
	}
}

func (r *recorder) sharedTrace(key string) storedTrace {
	if trace := r.found.shared[key]; trace != nil {
		return r.convert(trace)
	}
	return storedTrace{Doubt: "the coverage of set-up that it shares was not recorded"}
}

func (r *recorder) treeTrace(dir string) storedTrace {
	t := storedTrace{Facts: []int32{r.fact(treeFact, dir)}}
	for _, file := range r.tree.filesUnder(dir) {
		if r.before.unopened[file] {
			continue
		}
		kind := contentFact
		if r.project.language.IsSource(file) {
			kind = meaningFact
		} else {
			r.noteOutput(file)
		}
		t.Facts = append(t.Facts, r.fact(kind, file))
	}
	return t
}

// once stores the trace for a key unless that is done or, in a cycle, under way.
func (r *recorder) once(known map[string]int32, key string, build func(string) storedTrace) int32 {
	index, ok := known[key]
	if !ok {
		index = r.store(storedTrace{})
		known[key] = index
		built := build(key)
		r.batch.Traces[index] = built
	}
	return index
}

func (r *recorder) store(t storedTrace) int32 {
	r.batch.Traces = append(r.batch.Traces, t)
	return int32(len(r.batch.Traces) - 1)
}

func (r *recorder) fact(kind factKind, name string) int32 {
	f := fact{Kind: kind, Name: name}
	index, ok := r.facts[f]
	if ok {
		return index
	}
	index = int32(len(r.batch.Facts))
	r.facts[f] = index
	f.Value = r.valueOf(r.project, kind, name)
	switch kind {
	case sourceFact, meaningFact, contentFact, presenceFact:
		if r.before.edited(kind, name, r.tree.stat(name)) {
			f.Value = editedMidRun
		}
	case siblingsFact:
		// A file that appeared during the run may not have been built.
		if before, known := r.before.entries[name]; known {
			f.Value = sourcesAmong(r.project, name, before.children)
		}
	}
	r.batch.Facts = append(r.batch.Facts, f)
	return index
}

func (r *recorder) name(file string) string {
	name, ok := r.names[file]
	if !ok {
		if name = r.w.Rel(file); r.transient(r.before, name) {
			name = ""
		}
		r.names[file] = name
	}
	return name
}
