package golang

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
)

// sharing knows what a binary's variables carry without any line of it running again: embedded files and kept values.
type sharing struct {
	binary *binary
	// carried gives the keys of the shared traces that each name carries.
	carried map[scopedName][]string
	// embeds are the traces of embedded files, by key.
	embeds map[string]coverage.Trace
	// users gives, for each unit, the keys that whoever hits one of its nodes leans on.
	users map[*unit]map[int][]string
}

// scopedName has a folder unless the name is seen from every package.
type scopedName struct{ dir, name string }

func (u *unit) scoped(name string) scopedName {
	if strings.HasPrefix(name, ".") {
		return scopedName{name: name}
	}
	return scopedName{u.dir, name}
}

func newSharing(b *binary) *sharing {
	s := &sharing{binary: b, carried: map[scopedName][]string{}, embeds: map[string]coverage.Trace{}}
	units := b.units()
	for _, u := range units {
		for _, k := range u.keepers {
			s.carry(u, k.names, s.spanKey(u, k))
		}
		for i, e := range u.embeds {
			key := s.key(fmt.Sprint("embed ", u.id, " ", i))
			s.embeds[key] = coverage.Trace{Reads: b.embeddedBy(u, e)}
			s.carry(u, e.names, key)
		}
	}
	// A variable that is declared from another carries what that does.
	for grew := len(s.carried) > 0; grew; {
		grew = false
		for _, u := range units {
			for _, node := range u.outline.Nodes {
				if node.Parent < 0 && node.Kind != coverage.Function {
					grew = s.carry(u, node.Defines, s.usedBy(u, node)...) || grew
				}
			}
		}
	}
	s.users = map[*unit]map[int][]string{}
	for _, u := range units {
		s.users[u] = s.usersIn(u)
	}
	return s
}

func (s *sharing) usersIn(u *unit) map[int][]string {
	users := map[int][]string{}
	for i, node := range u.outline.Nodes {
		keys := s.usedBy(u, node)
		if keys == nil {
			continue
		}
		users[i] = append(users[i], keys...)
		// A case's condition is evaluated by whoever runs its switch.
		if node.Kind == coverage.Branch {
			users[node.Parent] = append(users[node.Parent], keys...)
		}
	}
	return users
}

func (s *sharing) key(owner string) string { return s.binary.id + " " + owner }

func (s *sharing) spanKey(u *unit, k *keeper) string {
	return s.key(fmt.Sprint("span ", u.id, " ", k.span))
}

func (s *sharing) carry(u *unit, names []string, keys ...string) (grew bool) {
	for _, name := range names {
		for _, key := range keys {
			if scoped := u.scoped(name); !slices.Contains(s.carried[scoped], key) {
				s.carried[scoped], grew = append(s.carried[scoped], key), true
			}
		}
	}
	return grew
}

func (s *sharing) usedBy(u *unit, node coverage.Node) (keys []string) {
	for _, name := range node.Uses {
		keys = append(keys, s.carried[u.scoped(name)]...)
	}
	return keys
}

// of returns the keys that someone who hit these nodes leans on.
func (s *sharing) of(hits map[*unit][]int) []string {
	keys := map[string]bool{}
	for u, nodes := range hits {
		hit := make([]bool, len(u.outline.Nodes))
		for _, node := range nodes {
			hit[node] = true
		}
		for node, used := range s.users[u] {
			if !hit[node] {
				continue
			}
			for _, key := range used {
				keys[key] = true
			}
		}
		for _, k := range u.keepers {
			if k.guard >= 0 && hit[k.guard] && (k.fill < 0 || !hit[k.fill]) {
				keys[s.spanKey(u, k)] = true
			}
		}
	}
	return slices.Collect(maps.Keys(keys))
}

// ofSetup is like of, but set-up comes before any test could keep a value for it. It does lean on a sync.OnceValue
// that it makes and that we lose sight of.
func (s *sharing) ofSetup(hits map[*unit][]int) []string {
	all := map[*unit][]int{}
	var lost []string
	for _, u := range s.binary.units() {
		all[u] = slices.Concat(hits[u], u.alwaysHit())
		for _, k := range u.keepers {
			if k.unheld && slices.Contains(all[u], k.guard) {
				lost = append(lost, s.spanKey(u, k))
			}
		}
	}
	return append(lost, slices.DeleteFunc(s.of(all), func(key string) bool { return s.embeds[key].Reads == nil })...)
}

// report gives every key a trace, since a span that never ran wrote none.
func (s *sharing) report(r coverage.Reporter) {
	for key, trace := range s.embeds {
		r.Shared(key, trace)
	}
	for _, u := range s.binary.units() {
		for _, k := range u.keepers {
			r.Shared(s.spanKey(u, k), coverage.Trace{})
		}
	}
}

// embeddedBy returns the files in a variable, and the folders in which a new file could join them.
func (b *binary) embeddedBy(u *unit, e embedded) []string {
	pkg := b.linked[slices.IndexFunc(b.linked, func(pkg *localPackage) bool { return slices.Contains(pkg.units, u) })]
	var reads []string
	for _, pattern := range e.patterns {
		pattern = strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")
		for _, file := range slices.Concat(pkg.EmbedFiles, pkg.TestEmbedFiles, pkg.XTestEmbedFiles) {
			var chain []string
			for name := file; name != "."; name = path.Dir(name) {
				if chain = append(chain, name); matches(pattern, name) {
					reads = append(reads, chain...)
				}
			}
		}
		for dir := pattern; strings.ContainsAny(dir, "*?["); dir = path.Dir(dir) {
			folders, _ := fs.Glob(os.DirFS(pkg.Dir), path.Dir(dir))
			reads = append(reads, folders...)
		}
	}
	return pkg.paths(reads)
}

// matches ignores a malformed pattern, which does not build.
func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}
