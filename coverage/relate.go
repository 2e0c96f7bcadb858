package coverage

import (
	"context"
	"path"
	"path/filepath"
	"slices"
)

// Relation says how a test's record relates to some changed files.
type Relation struct {
	// InFolders is set if the test loads or runs source in a folder that holds a changed file, or below it, wherever
	// the test lives. It is also set if that is not known, and if the test read a changed file.
	InFolders bool
	// RanOnChange is set if its present result comes from a run that had the changed files as they are now.
	RanOnChange bool
	// Overtaken is set if a changed file was written during that run. It passed for the run's output, and so did not
	// make the test stale, but it may have been an edit that came too late.
	Overtaken bool
}

// Relate returns each test's relation to the changed files, by Test.ID.
func (e *Engine) Relate(ctx context.Context, w *Workspace, changed []string) (map[string]Relation, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	report, err := q.report()
	if err != nil {
		return nil, err
	}
	c := newChange(q.relative(changed))
	near := map[*batch][]string{}
	ranOn, overtaken := map[*batch]bool{}, map[*batch]bool{}
	relations := make(map[string]Relation, len(report.Tests))
	for _, test := range report.Tests {
		b := test.basis.batch
		if b == nil || b.Revision != test.project.revision {
			// A file's failure is not stored, so it is from the latest attempt in this checkout.
			relations[test.ID()] = Relation{InFolders: true, RanOnChange: test.Stale == fileFailed}
			continue
		}
		if near[b] == nil {
			near[b] = c.tracesNear(b)
			ranOn[b] = q.ranOn(test.project, b, c)
			overtaken[b] = slices.ContainsFunc(b.Outputs, func(file string) bool { return c.files[file] })
		}
		inFolders := near[b][test.basis.Trace] != ""
		relations[test.ID()] = Relation{InFolders: inFolders, RanOnChange: ranOn[b], Overtaken: inFolders && overtaken[b]}
	}
	return relations, nil
}

// change is some changed files, and the folders that hold them.
type change struct {
	files, folders map[string]bool
}

func newChange(files []string) change {
	c := change{files: map[string]bool{}, folders: map[string]bool{}}
	for _, file := range files {
		c.files[file] = true
		c.folders[path.Dir(file)] = true
	}
	return c
}

// holds reports whether a file is in one of the folders, or below.
func (c change) holds(file string) bool {
	if filepath.IsAbs(file) {
		return false
	}
	for file != "." {
		file = path.Dir(file)
		if c.folders[file] {
			return true
		}
	}
	return false
}

// reaches reports whether a changed file is in a folder, or below.
func (c change) reaches(dir string) bool {
	for folder := range c.folders {
		if Within(dir, folder) {
			return true
		}
	}
	return false
}

// tracesNear returns a word for each of a batch's traces that is near the change or may be, and "" for the others.
func (c change) tracesNear(b *batch) []string {
	d := b.dependents()
	var near []int32
	for i, t := range b.Traces {
		if t.Doubt != "" {
			near = append(near, int32(i))
		}
	}
	for i, f := range b.Facts {
		source := f.Kind.isSource() && c.holds(f.Name)
		read := (f.Kind == contentFact || f.Kind == presenceFact) && c.files[f.Name]
		unfollowed := f.Kind == treeFact && (c.reaches(f.Name) || c.holds(f.Name))
		if source || read || unfollowed {
			near = append(near, d.tracesOf(int32(i))...)
		}
	}
	marks := make([]string, len(b.Traces))
	d.spread(marks, near, "near")
	return marks
}

// ranOn reports whether a run had the changed files as they are now.
func (q *query) ranOn(p *project, b *batch, c change) bool {
	if b.Tree == q.tree.fingerprint() {
		return true
	}
	// Something differs, so only what the run itself used can tell whether that is one of these files.
	seen := map[string]bool{}
	for _, f := range b.Facts {
		if !c.files[f.Name] || !f.Kind.isSource() && f.Kind != contentFact {
			continue
		}
		if q.valueOf(p, f.Kind, f.Name) != f.Value {
			return false
		}
		seen[f.Name] = true
	}
	return len(seen) == len(c.files)
}
