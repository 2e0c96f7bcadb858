package queue

import (
	"context"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Document returns a task or its plan for editing, or the form for a new task.
func (m *Manager) Document(ref ext.DocumentRef) (ext.TaskText, error) {
	board := m.Board.Now()
	return documentOf(board, ref)
}

func documentOf(board *task.Board, ref ext.DocumentRef) (document ext.TaskText, err error) {
	t := &task.Task{Goal: ref.Goal}
	if ref.ID != "" {
		if t, err = board.Find(ref.ID); err != nil {
			return document, err
		}
	}
	text := ext.NewTask{Prompt: t.Prompt, After: t.After, TaskOptions: t.Options}
	if goal := board.Goal(t.Goal); goal != nil {
		text.Goal = goal.Title
	}
	document = ext.TaskText{DocumentRef: ext.DocumentRef{ID: t.ID, Plan: ref.Plan}, Text: task.Document(text)}
	if ref.Plan {
		if document.Text = t.Run.Plan + "\n"; t.Run.Plan == "" {
			return document, ext.Errorf(ext.NotFound, "%s has no plan; a task in plan mode writes one", ref.ID)
		}
	}
	document.Version = task.Version(document.Text)
	return document, nil
}

// SaveDocument stores an edited document.
func (m *Manager) SaveDocument(ctx context.Context, edited ext.TaskText) (saved ext.TaskText, err error) {
	err = m.Edit(ctx, "task/save", func(e *Edit) error {
		current, err := documentOf(e.Board, edited.DocumentRef)
		if err != nil {
			return err
		}
		if current.ID != "" && edited.Version != "" && edited.Version != current.Version {
			return ext.Errorf(ext.Conflict, "%s has changed since you opened it; copy your text, and open it again", current.ID)
		}
		t, err := e.saveText(e.Task(current.ID), edited)
		if err == nil {
			saved, err = documentOf(e.Board, ext.DocumentRef{ID: t.ID, Plan: edited.Plan})
		}
		return err
	})
	return saved, err
}

func (e *Edit) saveText(t *task.Task, edited ext.TaskText) (saved *task.Task, err error) {
	if edited.Plan {
		plan := strings.TrimSpace(edited.Text)
		if !t.Planning() || t.State != ext.TaskWaiting || plan == "" {
			return nil, ext.Errorf(ext.Conflict, "a plan can be changed only while it waits for approval, and must have some text")
		}
		return e.Amend(t.ID, func(t *task.Task) { t.Run.Plan = plan }), ext.CheckText("the plan", plan)
	}
	want, err := task.ParseDocument(edited.Text)
	if err != nil {
		return nil, err
	}
	known := len(e.Goals)
	if t == nil {
		saved, err = e.Add(want)
	} else {
		saved, err = e.Update(t, ext.TaskChanges{Prompt: &want.Prompt, Goal: &want.Goal, After: &want.After, Options: &want.TaskOptions})
	}
	if err == nil {
		e.keepTypedGoal(saved, len(e.Goals) > known)
	}
	return saved, err
}

// keepTypedGoal drops the unused goals that earlier saves of a task have made, as an editor may save a name at each letter.
func (e *Edit) keepTypedGoal(t *task.Task, isNew bool) {
	if isNew {
		goal := *e.Goal(t.Goal)
		goal.TypedIn = t.ID
		e.PutGoal(goal)
	}
	for _, goal := range slices.Clone(e.Goals) {
		if goal.TypedIn == t.ID && !slices.ContainsFunc(e.Tasks, func(other *task.Task) bool { return other.Goal == goal.ID }) {
			e.DropGoal(goal.ID)
		}
	}
}
