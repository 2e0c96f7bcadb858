package coverage

import (
	"context"
	"slices"
	"time"
)

// A watch looks this often, unless that would take more than a tenth of its time.
const (
	watchEvery = 50 * time.Millisecond
	watchRests = 10
)

// Await waits for a file to change, and returns a mark for the next call. It returns at once if a source has changed
// since the last mark. Any other file that has changed since then is taken for the output of tests.
func (e *Engine) Await(ctx context.Context, w *Workspace, mark string) (string, error) {
	for first := ""; ; {
		began := time.Now()
		all, sources, err := e.look(ctx, w)
		if first == "" {
			first = all
		}
		if err != nil || sources != mark || all != first {
			return sources, err
		}
		select {
		case <-time.After(max(watchEvery, watchRests*min(time.Since(began), time.Second))):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

func (e *Engine) look(ctx context.Context, w *Workspace) (all, sources string, err error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return "", "", err
	}
	defer q.end()
	all = q.tree.fingerprint()
	if q.marked.all != all {
		var versions []string
		for _, file := range q.tree.walk() {
			if slices.ContainsFunc(e.languages, func(l Language) bool { return l.IsSource(file) }) {
				versions = append(versions, file, q.tree.stat(file).version)
			}
		}
		q.marked.all, q.marked.sources = all, digest(versions)
	}
	return all, q.marked.sources, nil
}

// Prebuilder is a Language that can do a run's building ahead of it.
type Prebuilder interface {
	// Prebuild runs none of the project's code. What fails is for the run to report.
	Prebuild(ctx context.Context, w *Workspace, p Project, targets []Target)
}

// Prebuild gets a run of the stale tests ready, after an edit.
func (e *Engine) Prebuild(ctx context.Context, w *Workspace) error {
	q, err := e.begin(ctx, w)
	if err != nil {
		return err
	}
	plans, _, err := q.plan(Selection{Stale: true})
	q.end()
	for _, pl := range plans {
		if builder, builds := pl.project.language.(Prebuilder); builds && len(pl.targets) > 0 {
			builder.Prebuild(ctx, w, pl.project.Project, pl.targets)
		}
	}
	return err
}
