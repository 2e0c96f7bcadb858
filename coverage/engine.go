package coverage

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
)

// Engine lists, selects and runs tests for all the checkouts of one repository. It is meant to live long: what it
// holds in memory makes a query cost little more than a stat of each file. It is safe for concurrent use.
type Engine struct {
	languages []Language
	blobs     *blobs
	history   *history
	// written has the paths that tests have been seen to write.
	written sync.Map
	// runs counts those under way in all checkouts.
	runs atomic.Int32

	mu        sync.Mutex
	checkouts map[string]*checkout
}

// Open returns an engine whose disposable cache is the folder dir. Whatever is damaged there is rebuilt.
func Open(dir string, languages ...Language) *Engine {
	blobs := newBlobs(dir)
	return &Engine{
		languages: append(languages, commandLanguage{}),
		blobs:     blobs,
		history:   &history{blobs: blobs},
		checkouts: map[string]*checkout{},
	}
}

// checkout is what the engine remembers of one root. Only the holder of turn touches it.
type checkout struct {
	turn     chan struct{}
	tree     *tree
	detected *detection
	// broken has the files that failed to build or collect in their last run.
	broken map[string]Failure
	answer *answer
	// builds has the edits that are known to build.
	builds map[editedSource]bool
	// watches are between two calls of Await.
	watches []*watch
	// running counts the runs under way, and alone may be touched out of turn. endedRuns counts the others.
	running   atomic.Int32
	endedRuns int
}

// query is one look at a checkout, during which each file is read at most once.
type query struct {
	*Engine
	*checkout
	ctx      context.Context
	w        *Workspace
	verdicts map[*batch]verdict
	// edited has the sources that the verdicts found edited.
	edited map[editedSource]bool
}

// begin waits for the checkout's turn and catches up with its files. The caller must call end.
func (e *Engine) begin(ctx context.Context, w *Workspace) (*query, error) {
	e.mu.Lock()
	c := e.checkouts[w.Root]
	if c == nil {
		// Worktrees come and go. Their results stay, for others to reuse.
		maps.DeleteFunc(e.checkouts, func(root string, _ *checkout) bool { return !Exists(root) })
		c = &checkout{turn: make(chan struct{}, 1), tree: newTree(w.Root), broken: map[string]Failure{}, builds: map[editedSource]bool{}}
		e.checkouts[w.Root] = c
	}
	e.mu.Unlock()
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	c.tree.refresh()
	return &query{Engine: e, checkout: c, ctx: ctx, w: w, verdicts: map[*batch]verdict{}, edited: map[editedSource]bool{}}, nil
}

func (q *query) end() { <-q.turn }
