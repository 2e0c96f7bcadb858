package checkout

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/git"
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
	head, tree, err := s.uncommitted(ctx)
	if err == nil {
		diff.Patch, err = s.repo(ctx).Patch(ctx, head, tree, query.Paths...)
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

// uncommitted returns HEAD, and the tree that committing everything would give.
func (s *site) uncommitted(ctx context.Context) (head, tree string, err error) {
	repo := s.repo(ctx)
	head, err = repo.Resolve(ctx, "HEAD")
	status, failed := repo.Status(ctx)
	if err := errors.Join(err, failed); err != nil {
		return "", "", err
	}
	var paths []string
	for _, changed := range status {
		if _, skip := git.Inspect(filepath.Join(s.Root, changed.Path)); skip.Reason == "" {
			paths = append(paths, changed.Path)
		}
	}
	files, err := s.readAll(paths)
	if err != nil {
		return "", "", err
	}
	if files, err = repo.Clean(ctx, head, files); err != nil {
		return "", "", err
	}
	entries, err := repo.Write(ctx, files)
	if err == nil {
		tree, err = repo.EditTree(ctx, head, entries)
	}
	return head, tree, err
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
