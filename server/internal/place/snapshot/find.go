package snapshot

import (
	"context"
	"path"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
)

// Search says which files of a checkout to list, as a snapshot would take them, without keeping any.
type Search struct {
	// Ignored are files and folders that git ignores, or that are to be treated alike.
	Ignored map[string]bool
	// Output takes in build output too.
	Output bool
}

// Found are the results of a Search.
type Found struct {
	// Changed has the time at which each file last changed.
	Changed map[string]int64
	// LeftOut are the files and folders that a snapshot could not hold.
	LeftOut map[string]LeftOut
}

// LeftOut says why a path is in no snapshot, and when it last changed.
type LeftOut struct {
	Why     string
	Changed int64
}

// Find lists the ignored files that no tool can make again.
func Find(ctx context.Context, c *checkout.Checkout, search Search) (Found, error) {
	w := &walk{ctx: ctx, at: c, withOutput: search.Output, repositories: map[string]*repository{}}
	in := within{repo: &repository{ignored: search.Ignored}}
	parents := map[string]*entry{}
	for name := range search.Ignored {
		folder := path.Dir(name)
		if parents[folder] == nil {
			parents[folder] = &entry{}
			parents[folder].children, _ = w.list(folder)
		}
		if hasAbove(search.Ignored, name) || git.Obstacle(c.Root, name) != "" {
			continue
		}
		if e := parents[folder].child(path.Base(name)); e.Kind != absent {
			if err := w.visit(name, e, &entry{}, parents[folder], in); err != nil {
				return Found{}, err
			}
		}
	}
	found := Found{Changed: map[string]int64{}, LeftOut: map[string]LeftOut{}}
	err := w.fit()
	for _, root := range w.roots {
		found.add(root.path, root.e)
	}
	return found, err
}

// hasAbove reports whether a folder above a path is in a set.
func hasAbove(set map[string]bool, name string) bool {
	return name != "." && (set[path.Dir(name)] || hasAbove(set, path.Dir(name)))
}

func (f Found) add(path string, e *entry) {
	if e.Kind.isFile() {
		f.Changed[path] = e.Stamp.Changed
	}
	if e.Kind == leftOut {
		f.LeftOut[path] = LeftOut{e.Why, e.Stamp.Changed}
	}
	for i := range e.children {
		f.add(below(path, e.children[i].Name), &e.children[i])
	}
}
