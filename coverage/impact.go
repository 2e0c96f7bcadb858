package coverage

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// impact follows the edits of one file through a batch: to the nodes that were edited, then through the names they
// define to the nodes that use those, and so on. It works on the recorded outlines alone, since a user that is new
// is an edit of its own.
type impact struct {
	*judge
	// marks gives the reason for each affected node of each source.
	marks   map[int32]map[int32]string
	pending []changedName
	seen    map[scopedName]bool
}

type scopedName struct{ scope, name string }

type changedName struct {
	// source is the fact of the file that defines it.
	source int32
	name   string
	gone   bool
	// place is the edit that it goes back to.
	place string
}

// follow gives a reason to every trace that a file's edits affect. The origins are the file's fact or, for a new
// file, those of its siblings.
func (j *judge) follow(origins []int32, file string, d *delta) {
	m := &impact{judge: j, marks: map[int32]map[int32]string{}, seen: map[scopedName]bool{}}
	declares := slices.ContainsFunc(d.edits, func(e edit) bool {
		return slices.ContainsFunc(e.names, func(name string) bool { return isGlobal(name) || d.now.FolderScope })
	})
	j.edited[editedSource{j.project.key(), file, j.tree.load(file).version, declares}] = true
	displaced := d.displaced()
	for _, e := range d.edits {
		place, node := fmt.Sprintf("%s:%d", file, e.line), e.node
		if node == d.old.root() {
			node = wholeFile
		}
		if node != -1 {
			for _, origin := range origins {
				m.mark(origin, node, place+" changed")
			}
		}
		for _, name := range e.names {
			m.enqueue(changedName{source: origins[0], name: name, gone: !d.now.defined[name] || displaced[name], place: place})
		}
	}
	for i := 0; i < len(m.pending); i++ {
		m.markUsers(m.pending[i])
	}
	m.blame(origins)
}

// displaced returns the names that some type, or the top level, no longer has, whether or not another part of the file does.
func (d *delta) displaced() map[string]bool {
	now, names := d.now.members(), map[string]bool{}
	for member := range d.old.members() {
		if !now[member] {
			names[member.name] = true
		}
	}
	return names
}

// members returns the names that a file defines, each with the names of the nodes around its definition as its scope.
func (s *shape) members() map[scopedName]bool {
	members := map[scopedName]bool{}
	for i, node := range s.Nodes {
		for _, name := range node.Defines {
			member, own := scopedName{name: name}, true
			for outer := s.parent(int32(i)); own && outer != s.root(); outer = s.parent(outer) {
				// A member also defines its type's names, which stay when it goes.
				own = !slices.Contains(s.Nodes[outer].Defines, name)
				if label := s.Nodes[outer].Name; label != "" {
					member.scope += label + " "
				}
			}
			if own {
				members[member] = true
			}
		}
	}
	return members
}

// wholeFile stands for a node that all who loaded a file have hit.
const wholeFile = -2

func (m *impact) mark(source, node int32, reason string) {
	if m.marks[source] == nil {
		m.marks[source] = map[int32]string{}
	}
	if m.marks[source][node] == "" {
		m.marks[source][node] = reason
	}
}

func (m *impact) enqueue(n changedName) {
	key := scopedName{name: n.name}
	if !isGlobal(n.name) {
		key.scope = m.batch.Facts[n.source].Name
	}
	if !m.seen[key] {
		m.seen[key], m.pending = true, append(m.pending, n)
	}
}

func isGlobal(name string) bool { return strings.HasPrefix(name, ".") || name == AnyName }

func (m *impact) markUsers(n changedName) {
	reason := fmt.Sprintf("%s changed, and it uses %s", n.place, strings.TrimLeft(n.name, "."))
	if n.name == AnyName {
		reason = n.place + " changed, and it looks names up as it runs"
	} else if isGlobal(n.name) && !strings.HasPrefix(n.name, ".__") {
		m.enqueue(changedName{source: n.source, name: AnyName, place: n.place})
	}
	d := m.batch.dependents()
	d.spread(m.reasons, d.ofName[n.name], reason)
	for _, source := range m.scope(n) {
		s := m.recorded(source)
		for _, user := range s.users[n.name] {
			node := s.affected(user)
			if node == s.root() || n.gone && s.atLoad[user] {
				node = wholeFile
			}
			if node != -1 {
				m.mark(source, node, reason)
			}
			for _, name := range s.Nodes[user].Defines {
				m.enqueue(changedName{source: source, name: name, place: n.place})
			}
		}
	}
}

// scope returns the sources in which a name may be used.
func (m *impact) scope(n changedName) []int32 {
	switch {
	case isGlobal(n.name):
		return m.globalUsers()[n.name]
	case m.recorded(n.source).FolderScope:
		return m.folders()[path.Dir(m.batch.Facts[n.source].Name)]
	default:
		return []int32{n.source}
	}
}

// blame turns marked nodes into reasons for the traces that hit them.
func (m *impact) blame(origins []int32) {
	d := m.batch.dependents()
	reasons := m.reasons
	if m.project.ExactLoads {
		reasons = make([]string, len(reasons))
	}
	// The edited file comes first, so that a test that ran the edit itself says so.
	for _, source := range slices.Concat(origins[:1], slices.Sorted(maps.Keys(m.marks))) {
		for _, user := range d.ofFact[source] {
			if reason := firstMark(m.marks[source], user.nodes); reason != "" {
				d.spread(reasons, []int32{user.trace}, reason)
			}
		}
	}
	if m.project.ExactLoads {
		loaded := m.loading(origins, "loaded")
		m.giveReasons(func(r *record, trace int32) string {
			if loaded[r.Trace] == "" {
				return ""
			}
			return reasons[trace]
		})
	}
}

func firstMark(marks map[int32]string, nodes []int32) string {
	for _, node := range nodes {
		if reason := marks[node]; reason != "" {
			return reason
		}
	}
	return marks[wholeFile]
}
