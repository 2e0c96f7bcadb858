package queue

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/gate"
)

// tryTree is the worktree in which the user tries out a task whose own has moved on.
const tryTree = "_try"

// Open returns a folder that holds a task's work.
func (m *Manager) Open(ctx context.Context, id string) (dir string, err error) {
	board, _ := m.Board()
	t, err := board.Find(id)
	if err != nil {
		return "", err
	}
	switch own := m.Worktrees.Tree(t.Run.Worktree); {
	case t.Run.Here:
		return t.Origin.Dir(), nil
	case t.Run.Head == "":
		return "", ext.Errorf(ext.Conflict, "%s has no worktree yet", t.ID)
	case !t.Run.Offered && own.Label().Task == t.ID:
		return own.Folder(t.Origin.Folder), nil
	}
	defer m.hold(t.ID)()
	if err := m.rehome(ctx, t.ID); err != nil {
		return "", err
	}
	t = m.task(t.ID)
	commit, _, err := m.apply(ctx, t, t.Run.Base)
	if err != nil {
		return "", err
	}
	caller := ext.CallerOf(ctx)
	caller.Dir = t.Origin.Dir()
	err = m.Gate.Visit(ext.WithCaller(ctx, caller), tryTree, gate.Change{Root: t.Origin.Root, Origin: t.Origin.Root}, commit, func(ctx context.Context, _ string) error {
		dir = ext.CallerOf(ctx).Dir
		return nil
	})
	return dir, err
}
