package jvm

import (
	"fmt"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/braces"
)

// store is a place where code keeps a value in a field, for later tests to find.
type store struct {
	file, field string
	// keyed is set where a test that stores a value may still find another's, as under another key.
	keyed bool
	// filler is the function that fills the field once it finds it empty, or else -1.
	filler int
}

var (
	putters = []string{"put", "putIfAbsent", "putAll", "["}
	adders  = []string{"add", "addAll", "set", "compareAndSet", "lazySet"}
	// memoisers find a value or else compute it.
	memoisers = []string{"computeIfAbsent", "compute", "getOrPut", "updateAndGet"}
	// lazyMakers, in a field's declaration, make a value that computes its content on first use.
	lazyMakers = []string{"lazy", "Lazy", "memoize", "LazyInitializer", "LoadingCache", "Cache", "ThreadLocal", "ClassValue"}
	emptiness  = []string{"containsKey", "get", "isEmpty", "isPresent", "isInitialized", "size"}
)

// storesOf returns what each statement of a file stores.
func (s *source) storesOf(file string) map[int][]store {
	stores := map[int][]store{}
	for i, own := range s.Own {
		for at, t := range own {
			static, isField := s.fields[t.Text]
			if !isField || t.Kind != braces.Word || s.Nodes[i].Kind != coverage.Statement {
				continue
			}
			call := own.At(at + 1)
			if call.Is(".") {
				call = own.At(at + 2)
			}
			assigns := own.At(at + 1).Is("=")
			empties := assigns && own.At(at+2).Is("null", "false")
			puts := call.Is(putters...) && (!call.Is("[") || own[at:].Has("="))
			// A class of the project's own may call its way to store anything.
			hands := at == 0 && own.At(1).Is(".") && own.At(3).Is("(") && !own.At(4).Is(")")
			function, guarded := s.guard(i, t.Text)
			found := store{file: file, field: t.Text, filler: -1}
			switch {
			case call.Is(memoisers...), static && (puts || call.Is(adders...)):
				found.keyed = true
			case guarded && !empties && (assigns || puts || hands || call.Is(adders...)):
				found.keyed = puts || hands && own.Has(",")
				found.filler = function
			case !static || !assigns:
				continue
			}
			stores[i] = append(stores[i], found)
		}
	}
	return stores
}

// guard returns a statement's function, and whether that first finds a field, or what it read from there, empty.
func (s *source) guard(node int, field string) (function int, guarded bool) {
	function = node
	for s.Nodes[function].Kind != coverage.Function && s.Nodes[function].Parent >= 0 {
		function = s.Nodes[function].Parent
	}
	names := []string{field}
	for i := function + 1; i <= node; i++ {
		own := s.Own[i]
		if equals := own.Index("="); equals > 0 && own[equals:].Has(field) {
			names = append(names, own[:equals].Until(":").Last().Text)
		}
		for at, t := range own {
			guarded = guarded || t.Is(names...) && own.Has("if", "?") && asksIfEmpty(own, at)
		}
	}
	return function, guarded
}

// asksIfEmpty reports whether the name at an index is tested for having a value.
func asksIfEmpty(own braces.Tokens, at int) bool {
	before, next, after := own.At(at-1), own.At(at+1), own.At(at+2)
	compared := next.Is("==", "!=") && after.Is("null", "0", "-") || before.Is("==", "!=") && own.At(at-2).Is("null")
	flag := before.Is("!", "(") && next.Is(")")
	return compared || flag || next.Is("?", "[") || next.Is(".") && after.Is(emptiness...)
}

// keeping finds the spans that may have used a value which another one computed.
type keeping struct {
	*machine
	ofFile map[string]map[int][]store
	// storers are the spans that ran each store, and stores is all of those. uses has the names that each span used.
	storers map[store][]*span
	stores  map[*span]bool
	uses    map[*span]map[string]bool
}

func newKeeping(m *machine) *keeping {
	return &keeping{
		machine: m, ofFile: map[string]map[int][]store{},
		storers: map[store][]*span{}, stores: map[*span]bool{}, uses: map[*span]map[string]bool{},
	}
}

func (k *keeping) note(s *span) {
	k.uses[s] = map[string]bool{}
	for file, hits := range s.trace.Hits {
		source := k.source(file)
		if k.ofFile[file] == nil {
			k.ofFile[file] = source.storesOf(file)
		}
		for _, node := range hits.Nodes {
			for _, name := range source.Nodes[node].Uses {
				// Declaring a field is not reading it.
				k.uses[s][name] = k.uses[s][name] || name != "."+source.Nodes[node].Name
			}
			for _, stored := range k.ofFile[file][node] {
				if storers := k.storers[stored]; len(storers) == 0 || storers[len(storers)-1] != s {
					k.storers[stored] = append(storers, s)
				}
			}
		}
	}
}

// noteLazy takes every user of a lazy field for the one that may have computed its value.
func (k *keeping) noteLazy(file string) {
	source := k.source(file)
	for i, node := range source.Nodes {
		_, isField := source.fields[node.Name]
		if !isField || node.Name == "" || node.Kind != coverage.Declaration || !source.Own[i].Has(lazyMakers...) {
			continue
		}
		lazy := store{file: file, field: node.Name, keyed: true, filler: -1}
		for s := range k.uses {
			if k.reads(s, lazy) && !slices.Contains(k.storers[lazy], s) {
				k.storers[lazy] = append(k.storers[lazy], s)
			}
		}
	}
}

func (k *keeping) reads(s *span, stored store) bool {
	source, uses := k.source(stored.file), k.uses[s]
	if stored.filler >= 0 && !source.fields[stored.field] {
		return slices.Contains(s.trace.Hits[stored.file].Nodes, stored.filler)
	}
	// Java reads a Kotlin property through its getter.
	getter := ".get" + strings.ToUpper(stored.field[:1]) + stored.field[1:]
	named := uses["."+stored.field] || source.kotlin && uses[getter]
	return named && (s.lines[stored.file] != nil || !source.isPrivate(stored.field))
}

func (k *keeping) link() {
	for file := range k.probed {
		k.noteLazy(file)
	}
	for property, setters := range k.setters {
		k.share(k.propertyKey(property), setters)
	}
	for stored, storers := range k.storers {
		key := fmt.Sprint(k.log, " kept ", stored)
		k.share(key, storers)
		for s := range k.uses {
			if k.reads(s, stored) && (stored.keyed || !slices.Contains(storers, s)) {
				s.trace.Leans = append(s.trace.Leans, key)
			}
		}
	}
}

// share has whoever leans on a key depend on all that may have stored the value.
func (k *keeping) share(key string, storers []*span) {
	var kept coverage.Trace
	for _, s := range storers {
		kept.Leans = append(kept.Leans, s.key)
		k.stores[s] = true
	}
	k.reporter.Shared(key, kept)
}

func (m *machine) propertyKey(name string) string { return m.log + " property " + name }

func (s *source) isPrivate(field string) bool {
	for i, node := range s.Nodes {
		if node.Kind == coverage.Declaration && node.Name == field && !s.Own[i].Has("private") {
			return false
		}
	}
	return true
}
