package coverage

import (
	"maps"
	"slices"
)

// A test that is stale only through some of its parts runs only those. Its new record takes the others over from the old.

// skipFreshParts judges as of the run's snapshot, so that the recording notices any later edit.
func (q *query) skipFreshParts(pl *plan) {
	if !pl.stale {
		return
	}
	pl.kept = map[string]recordRef{}
	skip := map[string][]string{}
	for _, test := range pl.expected {
		last := test.basis
		if last.batch == nil || last.Status != Passed || len(last.Parts) == 0 {
			continue
		}
		found, err := q.verdictOn(pl.project, last.batch)
		if err != nil || found.reasons[last.Rest] != "" {
			continue
		}
		pl.kept[test.ID()] = last
		for name, trace := range last.Parts {
			if found.reasons[trace] == "" {
				skip[test.File] = append(skip[test.File], name)
			}
		}
	}
	for i, target := range pl.targets {
		pl.targets[i].Skip = skip[target.File]
	}
}

func (r *recorder) withParts(test record, keys map[string]string, last recordRef) record {
	test.Rest, test.Parts = test.Trace, map[string]int32{}
	whole := storedTrace{Leans: []int32{test.Rest}}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if keys[name] == "" && last.batch != nil {
			test.Parts[name] = r.carry(earlier{last.batch, last.Parts[name]})
		} else {
			test.Parts[name] = r.once(r.shared, keys[name], r.sharedTrace)
		}
		whole.Leans = append(whole.Leans, test.Parts[name])
	}
	test.Trace = r.store(whole)
	return test
}

// earlier is a trace or a fact of another batch.
type earlier struct {
	batch *batch
	index int32
}

// carry restates a trace that still holds in terms of today's files.
func (r *recorder) carry(from earlier) int32 {
	if index, done := r.copies[from]; done {
		return index
	}
	index := r.store(storedTrace{})
	r.copies[from] = index
	old := from.batch.Traces[from.index]
	t := storedTrace{Names: old.Names, Doubt: old.Doubt, Contends: old.Contends}
	for _, f := range old.Facts {
		t.Facts = append(t.Facts, r.fact(from.batch.Facts[f].Kind, from.batch.Facts[f].Name))
	}
	for _, source := range old.Sources {
		moved := r.movesOf(earlier{from.batch, source.Fact})
		if moved == nil {
			t.Doubt = lostCoverage
			break
		}
		var hits Hits
		for _, node := range source.Nodes {
			if moved[node] >= 0 {
				hits.Nodes = append(hits.Nodes, int(moved[node]))
			}
		}
		r.addSource(&t, from.batch.Facts[source.Fact].Name, hits)
	}
	for _, lean := range old.Leans {
		t.Leans = append(t.Leans, r.carry(earlier{from.batch, lean}))
	}
	r.batch.Traces[index] = t
	return index
}

// movesOf says where each node of a recorded source is now. It is nil if that is not known.
func (r *recorder) movesOf(source earlier) []int32 {
	moved, known := r.moves[source]
	if !known {
		f := source.batch.Facts[source.index]
		old, now := r.shapeIn(r.project, source.batch, source.index), r.shapeOf(r.project, f.Name)
		if old != nil && now != nil && now.Invalid == "" {
			moved = compare(old, now).moved
		}
		r.moves[source] = moved
	}
	return moved
}
