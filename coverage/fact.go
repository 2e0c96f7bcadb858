package coverage

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// fact is one thing that a test can depend on, with the value it had.
type fact struct {
	Kind  factKind
	Name  string
	Value string
}

type factKind uint8

const (
	// sourceFact is a source file, of which the nodes that were hit matter.
	sourceFact factKind = iota
	// meaningFact is a source file, of which everything but comments and layout matters.
	meaningFact
	// contentFact is a file's bytes, or the names in a folder.
	contentFact
	// presenceFact is whether a path exists, and as what.
	presenceFact
	// siblingsFact is the names of the sources in a folder whose files share a scope.
	siblingsFact
	// treeFact is the names of all files under a folder.
	treeFact
	variableFact
	toolchainFact
	setupFact
	// hiddenFact is the names of all files in hidden folders.
	hiddenFact
	// sourcesFact is the names of all sources under a folder.
	sourcesFact
)

// editedMidRun is the value of a file that changed while its tests ran. It equals no version.
const editedMidRun = "edited"

func (k factKind) isSource() bool { return k == sourceFact || k == meaningFact }

// valueOf returns a fact's value today.
func (q *query) valueOf(p *project, kind factKind, name string) string {
	switch kind {
	case presenceFact:
		if s := q.tree.stat(name).stamp; s != (stamp{}) {
			// Of the permissions, git keeps only this bit.
			return (s.mode.Type() | s.mode&0o100).String()
		}
		return missing
	case siblingsFact:
		return sourcesAmong(p, name, q.tree.load(name).children)
	case sourcesFact:
		other := func(file string) bool { return !p.language.IsSource(file) }
		return strings.Join(slices.DeleteFunc(q.tree.filesUnder(name), other), "\n")
	case treeFact:
		return digest(q.tree.filesUnder(name))
	case hiddenFact:
		return digest(q.tree.unsearched())
	case variableFact:
		if name == AnyName {
			return digest(q.w.variableNames())
		}
		set := slices.ContainsFunc(q.w.Env.Without(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		// The value may be a secret, so only its digest is stored.
		return digest(q.w.Env.Get(name), fmt.Sprint(set))
	case toolchainFact:
		return p.Toolchain
	case setupFact:
		return digest(q.w.Settings.Args[p.Framework], p.Inputs, p.Variables)
	default:
		return q.tree.load(name).version
	}
}

// sourcesAmong lists a folder's sources, one a line.
func sourcesAmong(p *project, dir string, children []fs.DirEntry) string {
	var sources []string
	for _, child := range children {
		if file := path.Join(dir, child.Name()); !child.IsDir() && p.language.IsSource(file) {
			sources = append(sources, file)
		}
	}
	return strings.Join(sources, "\n")
}

// explain says how a fact came to have the value now.
func (q *query) explain(f fact, now string) string {
	switch {
	case f.Kind == variableFact && f.Name == AnyName:
		return "it lists the environment, where variables were added or removed"
	case f.Kind == variableFact:
		return "the variable " + f.Name + " changed"
	case f.Kind == toolchainFact:
		return fmt.Sprintf("it ran with %s, not %s", f.Value, now)
	case f.Kind == setupFact:
		return "the runner's configuration changed"
	case f.Kind == hiddenFact:
		return "files were added or removed in a hidden folder"
	case f.Value == editedMidRun:
		return f.Name + " changed while the test ran"
	case now == missing:
		return f.Name + " was deleted"
	case f.Value == missing:
		return f.Name + " was created"
	case q.tree.stat(f.Name).stamp.mode.IsDir():
		return "files were added or removed in " + f.Name
	default:
		return f.Name + " changed"
	}
}
