package checkout

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// planClose ends a review. Rejected lines that had been staged leave the index too.
func (c *change) planClose(ctx context.Context) (*plan, error) {
	p := &plan{step: step{Kind: ext.UndoFinish, Title: "Finish " + c.ID, Closed: c.whole()}, site: c.site, draft: c.draft()}
	p.draft.reset()
	var err error
	p.index, err = c.withoutRejected(ctx, func(repo git.Repo, paths []string) (git.Files, error) {
		staged, err1 := readIndex(ctx, repo, paths)
		committed, err2 := repo.ReadTree(ctx, c.Head, paths)
		changed := git.Files{}
		for _, path := range paths {
			if staged[path] != committed[path] {
				changed[path] = staged[path]
			}
		}
		return changed, errors.Join(err1, err2)
	})
	return p, err
}

// rejectedInHead names the files whose rejected lines HEAD has.
func (c *change) rejectedInHead(ctx context.Context) []string {
	moves, _ := c.withoutRejected(ctx, func(repo git.Repo, paths []string) (git.Files, error) {
		head, err1 := repo.Resolve(ctx, "HEAD")
		committed, err2 := repo.ReadTree(ctx, head, paths)
		all := git.Files{}
		for _, path := range paths {
			all[path] = committed[path]
		}
		return all, errors.Join(err1, err2)
	})
	return slices.Sorted(slices.Values(pathsOf(moves)))
}

// withoutRejected takes the rejected lines out of the stored versions of files that read returns.
func (c *change) withoutRejected(ctx context.Context, read func(git.Repo, []string) (git.Files, error)) (moves []move, err error) {
	paths := slices.DeleteFunc(c.paths(), func(path string) bool { return c.files[path].Proposed() == c.files[path].Current() })
	if len(paths) == 0 || c.site.Private {
		return nil, nil
	}
	repo := c.site.repo(ctx)
	stored, err := read(repo, paths)
	if err != nil {
		return nil, err
	}
	proposed, current := git.Files{}, git.Files{}
	for path := range stored {
		proposed[path], current[path] = c.files[path].Proposed(), c.files[path].Current()
	}
	proposed, err = repo.Clean(ctx, c.Head, proposed)
	current, failed := repo.Clean(ctx, c.Head, current)
	for path, content := range stored {
		if without, _ := review.Merge(proposed[path], content, current[path]); without != content {
			moves = append(moves, move{path, content, without})
		}
	}
	return moves, errors.Join(err, failed)
}

func (m *Manager) keep(ctx context.Context, c *change, said string) (done ext.Finished, err error) {
	err = m.unchanged(ctx, c, func(c *change) error {
		p, err := c.planClose(ctx)
		if err != nil {
			return err
		}
		err = m.takeClose(ctx, p)
		done = ext.Finished{Outcome: ext.FinishKept, Text: said, Undo: p.ID}
		return err
	})
	return done, err
}

// close lands the commit of a review. The files hold its lines already, so they only get what hooks changed.
// As with `git commit FILE`, a staged version of the same lines gives way; restaged names such files.
func (m *Manager) close(ctx context.Context, c *change, offer proposal, made commit) (undo string, restaged []string, err error) {
	p, err := c.planClose(ctx)
	if err != nil {
		return "", nil, err
	}
	if err := p.addBranch(ctx, offer.tip, made); err != nil {
		return "", nil, err
	}
	if restaged, err = p.addIndex(ctx); err != nil {
		return "", nil, err
	}
	if _, err := p.addFiles(ctx, offer.tree, made.tree); err != nil {
		return "", nil, err
	}
	err = m.takeClose(ctx, p)
	return p.ID, restaged, err
}

func (m *Manager) takeClose(ctx context.Context, p *plan) error {
	if err := m.take(ctx, p); err != nil {
		return err
	}
	err := m.unpin(ctx, p.draft)
	m.pruning.Do(func() { err = errors.Join(err, m.pruneStore(ctx)) })
	if err != nil {
		m.Log.Warn("cannot prune", zap.Error(err))
	}
	return nil
}
