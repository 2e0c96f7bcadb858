package coverage

import (
	"fmt"
	"slices"
)

// relink selects the tests whose program gains or loses a package by a file's edit. See Node.Links.
func (j *judge) relink(origins []int32, file string, old, now *shape) {
	for _, change := range []struct {
		with, without *shape
		reason        string
	}{{now, old, "%s brings %s into the program"}, {old, now, "%s takes %s out of the program"}} {
		for _, name := range change.with.links() {
			if !slices.Contains(change.without.links(), name) {
				j.condemnUnlessLinked(origins, file, name, fmt.Sprintf(change.reason, file, name))
			}
		}
	}
}

func (s *shape) links() (names []string) {
	for _, node := range s.children[s.root()] {
		if s.Nodes[node].Links {
			names = append(names, s.Nodes[node].Name)
		}
	}
	return names
}

// condemnUnlessLinked selects the tests that loaded the origins, but for those that get a package through another file.
func (j *judge) condemnUnlessLinked(origins []int32, file, name, reason string) {
	d := j.batch.dependents()
	loaded, linked := j.loading(origins, reason), make([]string, len(j.reasons))
	for i, f := range j.batch.Facts {
		if f.Kind == sourceFact && f.Name != file {
			d.spread(linked, j.stillLinking(int32(i), name), name)
		}
	}
	j.giveReasons(func(r *record, _ int32) string {
		if linked[r.Trace] != "" {
			return ""
		}
		return loaded[r.Trace]
	})
}

// stillLinking returns the traces in which a source linked a package, if it does so today too.
func (j *judge) stillLinking(source int32, name string) (traces []int32) {
	file, old := j.batch.Facts[source].Name, j.recorded(source)
	link := slices.IndexFunc(old.Nodes, func(node Node) bool { return node.Links && node.Name == name })
	if link < 0 {
		return nil
	}
	if now := j.shapeOf(j.project, file); now == nil || !slices.Contains(now.links(), name) {
		return nil
	}
	for _, user := range j.batch.dependents().ofFact[source] {
		if slices.Contains(user.nodes, int32(link)) {
			traces = append(traces, user.trace)
		}
	}
	return traces
}
