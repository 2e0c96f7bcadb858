package jvm

import (
	"slices"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// store is a place where code keeps a value in a field, for later tests to find.
type store struct {
	field string
	// always is set where a test that stores a value may still find another's: in a static field, or under another key.
	always bool
}

var (
	fillers = []string{"put", "putIfAbsent", "putAll", "add", "addAll", "set", "compareAndSet", "lazySet", "["}
	// memoisers find a value or else compute it.
	memoisers = []string{"computeIfAbsent", "compute", "getOrPut", "updateAndGet"}
	// lazyMakers, in a field's declaration, make a value that computes its content on first use.
	lazyMakers = []string{"lazy", "Lazy", "memoize", "LazyInitializer", "LoadingCache", "Cache", "ThreadLocal", "ClassValue"}
	emptiness  = []string{"null", "containsKey", "contains", "isEmpty", "isPresent", "isInitialized"}
)

// storesOf returns what each node of a file stores.
func (s *source) storesOf() map[int][]store {
	stores := map[int][]store{}
	lazy := map[string]bool{}
	for i, node := range s.Nodes {
		if _, isField := s.fields[node.Name]; isField && node.Kind == coverage.Declaration && s.Own[i].Has(lazyMakers...) {
			lazy[node.Name] = true
		}
	}
	for i, own := range s.Own {
		if s.Nodes[i].Kind != coverage.Statement {
			continue
		}
		for at, t := range own {
			static, isField := s.fields[t.Text]
			call := own.At(at + 1)
			if call.Is(".") {
				call = own.At(at + 2)
			}
			switch {
			case !isField || t.Kind != braces.Word:
			case lazy[t.Text], call.Is(memoisers...):
				stores[i] = append(stores[i], store{t.Text, true})
			case call.Is("[") && !own[at:].Has("="):
			case call.Is(fillers...) && (static || s.guards(i, t.Text)):
				stores[i] = append(stores[i], store{t.Text, true})
			case call.Is("=") && (static || s.guards(i, t.Text)):
				stores[i] = append(stores[i], store{t.Text, static})
			}
		}
	}
	return stores
}

// guards reports whether a statement runs only once a field, or something that was read from it, is found empty.
func (s *source) guards(node int, field string) bool {
	function := node
	for s.Nodes[function].Kind != coverage.Function && s.Nodes[function].Parent >= 0 {
		function = s.Nodes[function].Parent
	}
	tested, read := false, false
	for i := function; i <= node; i++ {
		own := s.Own[i]
		asks := own.Has("if", "?")
		tested = tested || asks && (own.Has(emptiness...) || own.Has("!") || own.Has("0"))
		read = read || own.Has(field) && (i < node && i > function || asks)
	}
	return tested && read
}

// keeping finds the spans that may have used a value which another one computed.
type keeping struct {
	*machine
	ofFile map[string]map[int][]store
	// storers are the spans that wrote each field, and stores is all of those. uses has the names that each span used.
	storers map[keptField][]*span
	stores  map[*span]bool
	uses    map[*span]map[string]bool
}

type keptField struct {
	file string
	store
}

func newKeeping(m *machine) *keeping {
	return &keeping{
		machine: m, ofFile: map[string]map[int][]store{},
		storers: map[keptField][]*span{}, stores: map[*span]bool{}, uses: map[*span]map[string]bool{},
	}
}

func (k *keeping) note(s *span) {
	k.uses[s] = map[string]bool{}
	for file, hits := range s.trace.Hits {
		source := k.source(file)
		if k.ofFile[file] == nil {
			k.ofFile[file] = source.storesOf()
		}
		for _, node := range hits.Nodes {
			for _, name := range source.Nodes[node].Uses {
				k.uses[s][name] = true
			}
			for _, stored := range k.ofFile[file][node] {
				field := keptField{file, stored}
				if storers := k.storers[field]; len(storers) == 0 || storers[len(storers)-1] != s {
					k.storers[field] = append(storers, s)
				}
				k.stores[s] = true
			}
		}
	}
}

func (k *keeping) link() {
	for field, storers := range k.storers {
		key := k.log + " kept in " + field.file + " " + field.field
		var kept coverage.Trace
		for _, s := range storers {
			kept.Leans = append(kept.Leans, s.key)
		}
		k.reporter.Shared(key, kept)
		private := k.source(field.file).isPrivate(field.field)
		for s, uses := range k.uses {
			reads := uses["."+field.field] && (!private || s.lines[field.file] != nil)
			if reads && (field.always || !slices.Contains(storers, s)) {
				s.trace.Leans = append(s.trace.Leans, key)
			}
		}
	}
}

func (s *source) isPrivate(field string) bool {
	for i, node := range s.Nodes {
		if node.Kind == coverage.Declaration && node.Name == field && !s.Own[i].Has("private") {
			return false
		}
	}
	return true
}
