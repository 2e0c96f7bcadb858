package coverage

import "context"

// Checker is a Language whose code can fail to build without any test depending on the fault.
type Checker interface {
	// Check reports, through Broken, what does not build. It follows a run of a project's stale tests.
	Check(ctx context.Context, w *Workspace, p Project, r Reporter) error
}

// check has a project built, unless its sources are as they were when it last did.
func (e *Engine) check(ctx context.Context, w *Workspace, checker Checker, p *project, progress *progress) error {
	q, err := e.begin(ctx, w)
	if err != nil {
		return err
	}
	versions := []string{q.setupOf(p)}
	for _, file := range q.tree.walk() {
		if p.language.IsSource(file) {
			versions = append(versions, file, q.tree.load(file).version)
		}
	}
	q.end()
	sources := digest(versions)
	if checked, _ := q.checked.Load(p.key()); checked == sources {
		return nil
	}
	found := newCollector(w, progress.observe)
	err = checker.Check(ctx, w, p.Project, found)
	if err == nil && len(found.broken) == 0 {
		q.checked.Store(p.key(), sources)
	}
	return err
}
