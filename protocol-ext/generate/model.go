package main

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// api is package ext as the generators see it: shapes from reflection, comments and constants from its source.
type api struct {
	source
	methods, events []ext.Spec
	// types are the named structs and enums in use, sorted by name.
	types []reflect.Type
}

type field struct {
	name, doc string
	optional  bool
	typ       reflect.Type
}

func load(dir string) (*api, error) {
	src, err := readSource(dir)
	if err != nil {
		return nil, err
	}
	a := &api{source: src}
	for _, name := range slices.Sorted(maps.Keys(ext.Specs)) {
		spec := ext.Specs[name]
		a.collect(spec.Params)
		if spec.Result == nil {
			a.events = append(a.events, spec)
			continue
		}
		a.collect(spec.Result)
		a.methods = append(a.methods, spec)
	}
	for _, extra := range ext.Extras {
		a.collect(reflect.TypeOf(extra))
	}
	slices.SortFunc(a.types, func(x, y reflect.Type) int { return strings.Compare(x.Name(), y.Name()) })
	return a, nil
}

func (a *api) collect(t reflect.Type) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		a.collect(t.Elem())
	case a.named(t) && !slices.Contains(a.types, t):
		a.types = append(a.types, t)
		for _, f := range a.fields(t) {
			a.collect(f.typ)
		}
	}
}

func (a *api) named(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || len(a.constants[t.Name()]) > 0
}

// fields lists a struct's JSON members, with those of embedded structs in place.
func (a *api) fields(t reflect.Type) (fields []field) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous:
			fields = append(fields, a.fields(f.Type)...)
		case f.IsExported() && name != "-":
			fields = append(fields, field{name, a.docs[t.Name()+"."+f.Name], strings.Contains(options, "omit"), f.Type})
		}
	}
	return fields
}
