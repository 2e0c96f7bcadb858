package queue

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// SaveGoal creates or changes a goal.
func (m *Manager) SaveGoal(ctx context.Context, changes ext.GoalChanges) (view ext.Goal, err error) {
	var goal task.Goal
	id := cmp.Or(m.Board.Now().Goal(changes.ID), &task.Goal{}).ID
	meant := func(t *task.Task) bool { return id != "" && t.Goal == id }
	made, err := m.choosing(ctx, "goal/save", changes.Branch, meant, func(e *Edit) (err error) {
		goal, err = e.SaveGoal(changes)
		return err
	})
	if err != nil {
		return view, err
	}
	goals := m.Overview().Goals
	view = goals[slices.IndexFunc(goals, func(g ext.Goal) bool { return g.ID == goal.ID })]
	view.Made = made
	return view, nil
}

var goalID = regexp.MustCompile(`^[Gg]\d+$`)

// SaveGoal creates or changes a goal.
func (e *Edit) SaveGoal(changes ext.GoalChanges) (goal task.Goal, err error) {
	if changes.ID == "" {
		goal.ID, err = e.Tx.NextID("G")
	} else if old := e.Goal(changes.ID); old != nil {
		goal = *old
	} else {
		err = noGoal(changes.ID)
	}
	if err != nil {
		return goal, err
	}
	goal.Title = cmp.Or(strings.Join(strings.Fields(changes.Title), " "), goal.Title)
	if same := e.Goal(goal.Title); same != nil && same.ID != goal.ID {
		return goal, ext.Errorf(ext.Conflict, "%s has that title already", same.ID)
	}
	if goal.Title == "" || goalID.MatchString(goal.Title) {
		return goal, ext.Errorf(ext.Invalid, "a goal needs a title, and one that does not look like an id")
	}
	goal.Description = *cmp.Or(changes.Description, &goal.Description)
	goal.TypedIn = ""
	goal.Branch = *cmp.Or(changes.Branch, &goal.Branch)
	goal.Later = *cmp.Or(changes.Later, &goal.Later)
	if err := ext.CheckText("the goal's text", goal.Title+goal.Description); err != nil {
		return goal, err
	}
	e.PutGoal(goal)
	return goal, nil
}

// GoalNamed returns the id of a goal, which an unknown title creates.
func (e *Edit) GoalNamed(name string) (string, error) {
	if name = strings.Join(strings.Fields(name), " "); name == "" {
		return "", nil
	}
	if goal := e.Goal(name); goal != nil {
		return goal.ID, nil
	}
	if goalID.MatchString(name) {
		return "", noGoal(name)
	}
	goal, err := e.SaveGoal(ext.GoalChanges{Title: name})
	return goal.ID, err
}

// RemoveGoal removes a goal, and leaves its tasks under none. They keep its branch.
func (m *Manager) RemoveGoal(ctx context.Context, name string) error {
	return m.Edit(ctx, "goal/remove", func(e *Edit) error {
		goal := e.Goal(name)
		if goal == nil {
			return noGoal(name)
		}
		for _, t := range e.Tasks {
			if t.Goal == goal.ID {
				e.Amend(t.ID, func(t *task.Task) { t.Goal, t.Onto = "", cmp.Or(t.Onto, goal.Branch) })
			}
		}
		e.DropGoal(goal.ID)
		return nil
	})
}

func noGoal(name string) error {
	return ext.Errorf(ext.NotFound, "there is no goal %q; `lanehand goal list` shows those there are", name)
}
