package checkout

import (
	"context"
	"errors"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/git"
	"lanehand/server/internal/review"
)

// planClose ends a review. Rejected lines that had been staged leave the index too.
func (c *change) planClose(ctx context.Context) (*plan, error) {
	p := &plan{step: step{Kind: ext.UndoFinish, Title: "Finish " + c.ID, Closed: c.whole()}, site: c.site, draft: c.draft()}
	p.draft.reset()
	proposed, current := git.Files{}, git.Files{}
	var paths []string
	for path, f := range c.files {
		if f.Proposed() != f.Current() && !c.site.Private {
			proposed[path], current[path], paths = f.Proposed(), f.Current(), append(paths, path)
		}
	}
	repo := c.site.repo(ctx)
	staged, err := readIndex(ctx, repo, paths)
	if err != nil {
		return nil, err
	}
	committed, err := repo.ReadTree(ctx, c.Head, paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if staged[path] == committed[path] {
			delete(proposed, path)
			delete(current, path)
		}
	}
	proposed, err = repo.Clean(ctx, c.Head, proposed)
	current, failed := repo.Clean(ctx, c.Head, current)
	for path, content := range proposed {
		if without, _ := review.Merge(content, staged[path], current[path]); without != staged[path] {
			p.index = append(p.index, move{path, staged[path], without})
		}
	}
	return p, errors.Join(err, failed)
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
