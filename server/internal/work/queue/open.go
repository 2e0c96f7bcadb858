package queue

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
)

// tryTree starts the name of each worktree in which the user tries out a task whose own has moved on.
const tryTree = worktree.Scratch + "try-"

// Open returns a folder that holds a task's work.
func (m *Manager) Open(ctx context.Context, id string) (folder ext.Folder, err error) {
	t, err := m.Board.Now().Find(id)
	if err != nil {
		return folder, err
	}
	switch own := m.Spaces.Worktrees.Tree(t.Run.Worktree, nil); {
	case t.Run.Here:
		return ext.Folder{Dir: t.Origin.Dir()}, nil
	case t.Run.Head == "":
		return folder, ext.Errorf(ext.Conflict, "%s has no worktree yet", t.ID)
	case !t.Run.Offered && t.Run.Worktree != "" && own.Label().Task == t.ID:
		return ext.Folder{Dir: own.Folder(t.Origin.Folder)}, nil
	}
	work, err := m.stacker(ctx).apply(t.ID, t.Run.Base)
	if err != nil {
		return folder, err
	}
	origin, err := m.originOf(ctx, t)
	if err != nil {
		return folder, err
	}
	want := worktree.Contents{Base: work.commit, Head: work.commit}
	if want.Beside, err = m.Changes.Beside(ctx, t); err != nil {
		return folder, err
	}
	err = origin.Visit(ctx, tryTree+t.ID, want, func(tree *workspace.Worktree) error {
		folder = ext.Folder{Dir: tree.Dir, Notes: tree.Notes}
		return m.tell(ctx, t.ID, tree.Notes)
	})
	return folder, err
}

// tell says what has become of edits that were found in a worktree: at once, and for good on a task, if one is named.
func (m *Manager) tell(ctx context.Context, id string, notes []string) error {
	for _, note := range notes {
		ext.Notified.Publish(m.Events, ext.Notice{Level: ext.LevelInfo, Text: note})
	}
	if m.task(id) == nil || len(notes) == 0 {
		return nil
	}
	return m.amend(ctx, "task/note", id, func(t *task.Task) { t.Note(notes...) })
}
