package coverage

import (
	"context"
	"path"
	"slices"
)

// Checker is a Language whose code can fail to build without any test depending on the fault.
type Checker interface {
	// Check reports, through Broken, what does not build. It follows a run of a project's stale tests.
	// untested are the folders with edits in which that ran no test.
	Check(ctx context.Context, w *Workspace, p Project, untested []string, r Reporter) error
}

// editedSource is a version of a file that differs from a recorded one.
type editedSource struct {
	project, file, version string
	// declares is set if the difference is in names, which other files may use.
	declares bool
}

// check has a project built, unless each edit is known to build, or has just been built and concerns no other file.
func (e *Engine) check(ctx context.Context, w *Workspace, checker Checker, pl *plan, progress *progress) error {
	q, err := e.begin(ctx, w)
	if err != nil {
		return err
	}
	needed, tested := false, map[string]bool{}
	for _, target := range pl.targets {
		tested[path.Dir(target.File)] = true
	}
	var untested []string
	for edited := range pl.edited {
		if edited.project != pl.project.key() || q.builds[edited] {
			continue
		}
		if dir := path.Dir(edited.file); !tested[dir] && !slices.Contains(untested, dir) {
			untested = append(untested, dir)
		}
		needed = needed || edited.declares || !pl.loaded[edited.file]
	}
	q.end()
	if needed || len(untested) > 0 {
		found := newCollector(w, progress.observe)
		if err := checker.Check(ctx, w, pl.project.Project, untested, found); err != nil || len(found.broken) > 0 {
			return err
		}
	}
	if q, err = e.begin(ctx, w); err != nil {
		return err
	}
	defer q.end()
	for edited := range pl.edited {
		if edited.project == pl.project.key() {
			q.builds[edited] = true
		}
	}
	return nil
}
