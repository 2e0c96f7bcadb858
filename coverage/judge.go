package coverage

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
)

// judge finds which of a batch's traces no longer hold.
type judge struct {
	*query
	project *project
	batch   *batch
	verdict
	// folders lists the batch's sources by folder.
	folders func() map[string][]int32
	// lost is set when a recorded outline is needed and no longer there.
	lost bool
}

// verdict is what has become of a batch.
type verdict struct {
	// reasons says why each trace is out of date; "" means that it is not.
	reasons []string
	// distance counts the facts that are not as they were.
	distance int
}

const lostCoverage = "its coverage is no longer in the cache"

func (q *query) verdictOn(p *project, b *batch) (verdict, error) {
	if known, ok := q.verdicts[b]; ok {
		return known, nil
	}
	j := &judge{query: q, project: p, batch: b, verdict: verdict{reasons: make([]string, len(b.Traces))}}
	j.folders = sync.OnceValue(j.groupByFolder)
	if err := j.decide(); err != nil {
		return verdict{}, err
	}
	if j.lost {
		j.distance = math.MaxInt
		j.reasons = slices.Repeat([]string{lostCoverage}, len(b.Traces))
	}
	q.verdicts[b] = j.verdict
	return j.verdict, nil
}

func (j *judge) decide() error {
	if j.lost = j.batch.Revision != j.project.revision; j.lost {
		return nil
	}
	for i, t := range j.batch.Traces {
		if t.Doubt != "" {
			j.batch.dependents().spread(j.reasons, []int32{int32(i)}, t.Doubt)
		}
	}
	// differing gives each source that differs a fact: its own, or a sibling's if it is new.
	differing := map[string][]int32{}
	var files []string
	note := func(file string, fact int32) {
		if differing[file] == nil {
			files = append(files, file)
		}
		differing[file] = append(differing[file], fact)
	}
	for i, f := range j.batch.Facts {
		now := j.valueOf(j.project, f.Kind, f.Name)
		if now == f.Value {
			continue
		}
		j.distance++
		switch {
		case f.Kind == siblingsFact, f.Kind == sourcesFact:
			recorded := strings.Split(f.Value, "\n")
			slices.Sort(recorded)
			for file := range strings.SplitSeq(now, "\n") {
				if _, old := slices.BinarySearch(recorded, file); file != "" && !old {
					note(file, int32(i))
				}
			}
		case f.Kind.isSource() && f.Value != editedMidRun:
			note(f.Name, int32(i))
		default:
			j.condemn(int32(i), j.explain(f, now))
		}
	}
	if err := j.analyse(j.project, files); err != nil {
		return err
	}
	for _, file := range files {
		for _, fact := range differing[file] {
			j.weigh(file, fact)
		}
	}
	return nil
}

// weigh selects for one source file that is not as recorded.
func (j *judge) weigh(file string, index int32) {
	f, version := j.batch.Facts[index], j.tree.load(file).version
	now := j.shapeOf(j.project, file)
	switch f.Kind {
	case siblingsFact:
		j.weighNew(file, now)
		return
	case sourcesFact:
		j.weighRival(file, index, now)
		return
	}
	switch old := j.recorded(index); {
	case now != nil && now.Invalid != "":
		j.condemn(index, file+" has a syntax error")
	case now == nil:
		j.condemn(index, j.explain(f, version))
	case old.deep[old.root()] == now.deep[now.root()]:
	case f.Kind == meaningFact:
		j.condemn(index, file+" changed, and it may use any file there")
	default:
		j.follow([]int32{index}, file, compare(old, now))
		j.relink([]int32{index}, file, old, now)
	}
}

// weighNew treats a new file in a shared scope as an edit of nothing, seen from each file that was loaded beside it.
func (j *judge) weighNew(file string, now *shape) {
	siblings := j.folders()[path.Dir(file)]
	if now != nil && now.Invalid == "" {
		empty := newShape(Outline{})
		j.follow(siblings, file, compare(empty, now))
		j.relink(siblings, file, empty, now)
		return
	}
	for _, sibling := range siblings {
		j.condemn(sibling, file+" was created")
	}
}

// weighRival selects the users of the names that a new file may hide. See Project.OpenScope.
func (j *judge) weighRival(file string, index int32, now *shape) {
	if now == nil {
		return
	}
	d := &delta{old: newShape(Outline{}), now: now}
	for _, node := range now.children[now.root()] {
		local := func(name string) bool { return !isGlobal(name) }
		names := slices.DeleteFunc(slices.Clone(now.Nodes[node].Defines), local)
		d.edits = append(d.edits, edit{line: now.Nodes[node].Start, node: -1, names: names})
	}
	j.follow([]int32{index}, file, d)
}

// condemn selects all that depend on a fact.
func (j *judge) condemn(fact int32, reason string) {
	d := j.batch.dependents()
	d.spread(j.reasons, d.tracesOf(fact), reason)
}

// loading returns a word for each trace that depends on one of some sources, and "" for the others.
func (j *judge) loading(sources []int32, word string) []string {
	d, marks := j.batch.dependents(), make([]string, len(j.reasons))
	for _, source := range sources {
		d.spread(marks, d.tracesOf(source), word)
	}
	return marks
}

// giveReasons asks for the reason of each test, and of each of its parts, that has none yet.
func (j *judge) giveReasons(reason func(r *record, trace int32) string) {
	for i := range j.batch.Records {
		r := &j.batch.Records[i]
		for _, trace := range r.traces() {
			j.reasons[trace] = cmp.Or(j.reasons[trace], reason(r, trace))
		}
	}
}

// recorded returns a source's shape as it was. If that is lost, it is empty, and nothing in the batch can be trusted.
func (j *judge) recorded(source int32) *shape {
	f := j.batch.Facts[source]
	if s := j.shapeIn(j.project, j.batch, source); s != nil {
		return s
	}
	// Only a file that was loaded has a sourceFact, and only one that parsed.
	j.lost = j.lost || f.Kind == sourceFact && f.Value != editedMidRun
	return newShape(Outline{})
}

func (j *judge) groupByFolder() map[string][]int32 {
	folders := map[string][]int32{}
	for i, f := range j.batch.Facts {
		if f.Kind == sourceFact {
			folders[path.Dir(f.Name)] = append(folders[path.Dir(f.Name)], int32(i))
		}
	}
	return folders
}

func (j *judge) globalUsers() map[string][]int32 {
	b := j.batch
	b.usersMu.Lock()
	defer b.usersMu.Unlock()
	if b.users != nil || j.lost {
		return b.users
	}
	users := map[string][]int32{}
	for i, f := range b.Facts {
		if f.Kind != sourceFact {
			continue
		}
		for name := range j.recorded(int32(i)).users {
			if isGlobal(name) {
				users[name] = append(users[name], int32(i))
			}
		}
	}
	if !j.lost {
		b.users = users
	}
	return users
}
