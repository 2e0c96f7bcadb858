package coverage

import (
	"context"
	"crypto/rand"
	"slices"
	"time"
)

const (
	// A watch looks this often, unless that would take more than a tenth of its time.
	watchEvery = 50 * time.Millisecond
	watchRests = 10
	// keptWatches bounds what is held for watches that have ended without a word.
	keptWatches = 16
)

// watch tells the user's edits from what the tests write. It is used in the checkout's turn.
type watch struct {
	mark string
	// files, tree and runs are as of the last look: each file's version, the fingerprint, and the count of ended runs.
	files map[string]string
	tree  string
	runs  int
	// A file that changes during a run, unseen by the recorder, is taken for an edit. It may be output after all, so the
	// wait for it doubles. doubts counts such runs in a row, and due is when the change that is waiting counts.
	doubts int
	due    time.Time
}

// Await waits for an edit, and returns a mark for the next call. It returns at once if there has been one since the last
// mark, or if that is unknown.
func (e *Engine) Await(ctx context.Context, w *Workspace, mark string) (string, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return "", err
	}
	var edits *watch
	if at := slices.IndexFunc(q.watches, func(known *watch) bool { return known.mark == mark }); at >= 0 {
		edits = q.watches[at]
		q.watches = slices.Delete(q.watches, at, at+1)
	}
	q.end()
	if edits != nil {
		if err := e.await(ctx, w, func(q *query) bool { return q.look(edits) }); err != nil {
			return "", err
		}
	}
	if q, err = e.begin(ctx, w); err != nil {
		return "", err
	}
	defer q.end()
	next := q.newWatch()
	if edits != nil {
		next.doubts = edits.doubts
	}
	q.watches = append(q.watches[max(0, len(q.watches)-keptWatches):], next)
	return next.mark, nil
}

// await looks at a checkout until it has been edited.
func (e *Engine) await(ctx context.Context, w *Workspace, isEdited func(*query) bool) error {
	for {
		began := time.Now()
		q, err := e.begin(ctx, w)
		if err != nil {
			return err
		}
		edited := isEdited(q)
		q.end()
		if edited {
			return nil
		}
		select {
		case <-time.After(max(watchEvery, watchRests*min(time.Since(began), time.Second))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (q *query) newWatch() *watch {
	tree := q.tree.fingerprint()
	files := map[string]string{}
	for _, file := range q.tree.walk() {
		files[file] = q.tree.printOf(file)
	}
	return &watch{mark: rand.Text(), files: files, tree: tree, runs: q.endedRuns}
}

// look reports whether the watch sees an edit.
func (q *query) look(edits *watch) (edited bool) {
	duringRun := q.running.Load() > 0 || q.endedRuns != edits.runs
	edits.runs = q.endedRuns
	for _, file := range q.changedSince(edits) {
		switch {
		case !duringRun || slices.ContainsFunc(q.languages, func(l Language) bool { return l.IsSource(file) }):
			edited = true
		case !q.isOutput(file) && edits.due.IsZero():
			edits.due = time.Now().Add(watchEvery << edits.doubts)
			edits.doubts++
		}
	}
	if !duringRun && edits.due.IsZero() {
		edits.doubts = 0
	}
	return edited || !edits.due.IsZero() && time.Now().After(edits.due)
}

// changedSince returns the files that have come, gone or changed since the watch last looked.
func (q *query) changedSince(edits *watch) (changed []string) {
	if q.tree.fingerprint() == edits.tree {
		return nil
	}
	before, now := edits.files, q.newWatch()
	edits.files, edits.tree = now.files, now.tree
	for file, version := range now.files {
		if before[file] != version {
			changed = append(changed, file)
		}
	}
	for file := range before {
		if now.files[file] == "" {
			changed = append(changed, file)
		}
	}
	return changed
}
