package coverage

import (
	"cmp"
	"context"
	"path"
)

// editedSource is a version of a file that differs from a recorded one.
type editedSource struct {
	project, file, version string
	// declares is set if the difference is in names, which other files may use.
	declares bool
}

// checkEdits follows a run of a compiled project's stale tests, and fails the files that do not build.
func (e *Engine) checkEdits(ctx context.Context, w *Workspace, pl *plan, progress *progress) error {
	q, err := e.begin(ctx, w)
	if err != nil {
		return err
	}
	files := q.unproven(pl)
	q.end()
	_, faults, err := checkWith(ctx, w, pl.project.language, files, nil)
	found := newCollector(w, progress.observe)
	for _, fault := range faults {
		found.Broken(cmp.Or(fault.File, pl.project.Dir), fault)
	}
	if err != nil || len(faults) > 0 {
		return err
	}
	q, err = e.begin(ctx, w)
	if err != nil {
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

// unproven returns a plan's edited files, but for those that are known to build, or that have just been built and
// concern no other file.
func (q *query) unproven(pl *plan) []string {
	tested := map[string]bool{}
	for _, target := range pl.targets {
		tested[path.Dir(target.File)] = true
	}
	var files []string
	for edited := range pl.edited {
		if edited.project != pl.project.key() || q.builds[edited] {
			continue
		}
		if edited.declares || !pl.loaded[edited.file] || !tested[path.Dir(edited.file)] {
			files = append(files, edited.file)
		}
	}
	return files
}
