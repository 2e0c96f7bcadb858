package checkout

import (
	"context"
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Describe returns the caller's branch and what differs from it.
func (m *Manager) Describe(ctx context.Context) (status ext.CheckoutStatus, err error) {
	s, err := m.callersRepository(ctx)
	if err != nil {
		return status, err
	}
	tip, err1 := s.repo(ctx).Head(ctx)
	files, err2 := s.repo(ctx).Status(ctx)
	mode, err3 := m.CommitMode(ctx, ext.CallerOf(ctx).Dir)
	return ext.CheckoutStatus{Branch: tip.Branch(), Head: tip.Commit, CommitMode: mode, Files: files}, errors.Join(err1, err2, err3)
}

// Diff returns what is uncommitted in the caller's checkout.
func (m *Manager) Diff(ctx context.Context, query ext.DiffQuery) (diff ext.DiffText, err error) {
	s, err := m.callersRepository(ctx)
	if err != nil {
		return diff, err
	}
	all, err := s.repo(ctx).Uncommitted(ctx)
	if err == nil {
		diff.Patch, err = s.repo(ctx).Patch(ctx, all.Head, all.Tree, query.Paths...)
	}
	return diff, err
}

func (m *Manager) callersRepository(ctx context.Context) (*site, error) {
	s, err := m.callersSite(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.needRepository("this")
}

// Uncommitted returns a checkout's HEAD, the tree that committing everything would give, and the paths left out of that.
func (m *Manager) Uncommitted(ctx context.Context, dir string) (head, tree string, skipped []string, err error) {
	s, err := m.site(ctx, dir)
	if err != nil {
		return "", "", nil, err
	}
	all, err := s.repo(ctx).Uncommitted(ctx)
	return all.Head, all.Tree, all.Skipped, err
}

// Proposed returns HEAD, the tree that committing a session's change would give, and the paths that differ.
// A folder that is no repository has only paths.
func (m *Manager) Proposed(ctx context.Context, session string) (base, tree string, paths []string, err error) {
	var c *change
	err = m.withChange(ctx, session, func(found *change) error {
		c = found
		return nil
	})
	if err != nil || len(c.files) == 0 {
		return "", "", nil, err
	}
	if c.site.Private {
		return "", "", slices.DeleteFunc(c.paths(), func(path string) bool { return !c.files[path].Live() }), nil
	}
	offer, _, err := c.propose(ctx)
	if err != nil || len(offer.paths) == 0 {
		return "", "", nil, err
	}
	return offer.tip.Commit, offer.tree, offer.paths, nil
}

// CommitOwn commits what the calling session has changed so far, if the commit mode leaves that to the agent.
func (m *Manager) CommitOwn(ctx context.Context, request ext.CommitRequest) (done ext.Finished, err error) {
	caller := ext.CallerOf(ctx)
	mode, err := m.CommitMode(ctx, caller.Dir)
	if err != nil {
		return done, err
	}
	m.mu.Lock()
	t := m.turns[caller.Session]
	m.mu.Unlock()
	switch {
	case mode != discretion:
		return done, ext.Errorf(ext.Forbidden, "the commit mode is %s, so commits are not up to the agent; leave the changes for review", mode)
	case t == nil:
		return done, ext.Errorf(ext.Forbidden, "only a session of Lanehand's can commit, during a turn in which it may change files")
	case strings.TrimSpace(request.Message) == "":
		return done, ext.Errorf(ext.Invalid, "the commit message is empty")
	}
	if err := t.checkpoint(ctx); err != nil {
		return done, err
	}
	return m.commitSession(ctx, ext.Finish{ID: t.Session, Message: request.Message})
}
