package queue

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/secret"
)

// Add creates a task.
func (m *Manager) Add(ctx context.Context, want ext.NewTask) (ext.Task, error) {
	added, err := m.add(ctx, want, []string{want.Prompt})
	if err != nil {
		return ext.Task{}, err
	}
	return added[0], nil
}

// AddEach creates a task of each item in a prompt.
func (m *Manager) AddEach(ctx context.Context, want ext.NewTask) ([]ext.Task, error) {
	if err := ext.CheckText("the list", want.Prompt); err != nil {
		return nil, err
	}
	items := task.Items(want.Prompt)
	if len(items) == 0 {
		return nil, ext.Errorf(ext.Invalid, "the list has no item with any text")
	}
	return m.add(ctx, want, items)
}

func (m *Manager) add(ctx context.Context, want ext.NewTask, prompts []string) (views []ext.Task, err error) {
	var origin task.Origin
	if want.Ready || want.Queue != "" {
		if origin, err = m.Origin(ctx); err != nil {
			return nil, err
		}
	}
	var ids []string
	made, err := m.choosing(ctx, "task/add", &want.Onto, noTask, func(e *Edit) error {
		for _, want.Prompt = range prompts {
			t, err := e.Add(want)
			switch {
			case err != nil:
			case want.Queue != "":
				err = e.Do(t.ID, ext.TaskCommand{Action: ext.DoQueue, Queue: want.Queue}, origin)
			case want.Ready:
				err = e.Do(t.ID, ext.TaskCommand{Action: ext.DoReady}, origin)
			}
			if err != nil {
				return err
			}
			ids = append(ids, t.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	l := m.look()
	for _, id := range ids {
		views = append(views, l.task(id))
	}
	views[0].Made = made
	return views, nil
}

// Add creates a draft.
func (e *Edit) Add(want ext.NewTask) (*task.Task, error) {
	t := &task.Task{State: ext.TaskDraft}
	t.ID, t.Number = e.NewID()
	return e.Update(t, ext.TaskChanges{Prompt: &want.Prompt, Goal: &want.Goal, After: &want.After, Onto: &want.Onto, Options: &want.TaskOptions})
}

// Update changes a task that is not under way.
func (m *Manager) Update(ctx context.Context, changes ext.TaskChanges) (view ext.Task, err error) {
	var t *task.Task
	meant := func(t *task.Task) bool { return strings.EqualFold(t.ID, changes.ID) }
	made, err := m.choosing(ctx, "task/update", changes.Onto, meant, func(e *Edit) (err error) {
		if t, err = e.Find(changes.ID); err == nil {
			_, err = e.Update(t, changes)
		}
		return err
	})
	if err != nil {
		return view, err
	}
	view = m.look().task(t.ID)
	view.Made = made
	return view, nil
}

// Update changes a task's text, goal, dependencies, branch or options.
func (e *Edit) Update(old *task.Task, changes ext.TaskChanges) (_ *task.Task, err error) {
	if changes.Prompt != nil || changes.After != nil || changes.Options != nil {
		if err := old.Permit(ext.DoEdit); err != nil {
			return nil, err
		}
	}
	next := *old
	if changes.Prompt != nil && strings.TrimSpace(*changes.Prompt) != old.Prompt {
		next.Prompt, next.Run.Briefed = strings.TrimSpace(*changes.Prompt), false
	}
	if next.Prompt != old.Prompt && e.caller.Role != ext.RoleUser {
		next.Prompt = secret.Hide(next.Prompt)
	}
	if changes.Options != nil {
		next.Options = *changes.Options
	}
	if changes.After != nil {
		if next.After, err = e.CheckAfter(old.ID, *changes.After); err != nil {
			return nil, err
		}
	}
	if changes.Onto != nil && *changes.Onto != old.Onto {
		if err := old.MayRetarget(); err != nil {
			return nil, err
		}
		next.Onto = *changes.Onto
	}
	if changes.Goal != nil {
		if next.Goal, err = e.GoalNamed(*changes.Goal); err != nil {
			return nil, err
		}
	}
	next.Unseen = next.Unseen && e.caller.Role != ext.RoleUser
	if err := next.Check(); err != nil {
		return nil, err
	}
	e.PutTask(&next)
	return &next, nil
}

// Origin is the caller's checkout and branch, which the tasks that they queue start from and land on.
func (m *Manager) Origin(ctx context.Context) (task.Origin, error) {
	caller := ext.CallerOf(ctx)
	scope, err := m.Spaces.Scope(ctx, caller.Dir, caller.Env)
	if err != nil {
		return task.Origin{}, err
	}
	folder, _ := filepath.Rel(scope.Root, caller.Dir)
	// From a window on one of our worktrees, work is still for the user's own checkout.
	origin := task.Origin{Root: cmp.Or(scope.Origin, scope.Root), Folder: filepath.ToSlash(folder)}
	place, err := m.Spaces.Place.Locate(ctx, origin.Root, caller.Env)
	if err != nil || place.Private {
		return origin, err
	}
	tip, err := git.Open(place, caller.Env).Head(ctx)
	if tip.Commit != "" {
		origin.Ref = tip.Ref
	}
	return origin, err
}

// Do does an action to tasks, and to those tasks of goals that allow it.
func (m *Manager) Do(ctx context.Context, command ext.TaskCommand) (views []ext.Task, err error) {
	var origin task.Origin
	if command.Action == ext.DoQueue || command.Action == ext.DoReady {
		if origin, err = m.Origin(ctx); err != nil {
			return nil, err
		}
	}
	var ids []string
	err = m.Edit(ctx, "task/"+string(command.Action), func(e *Edit) (err error) {
		if ids, err = e.expand(command); err != nil {
			return err
		}
		for _, id := range ids {
			if err := e.Do(id, command, origin); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(ids) && command.Action == ext.DoMessage && !command.Later; i++ {
		m.steer(ctx, ids[i], command.Text)
	}
	switch command.Action {
	case ext.DoCancel:
		return m.Wait(ctx, ids)
	case ext.DoDismiss, ext.DoMessage:
		m.Restack(ctx, ids...)
	}
	for i := 0; i < len(ids) && command.Action == ext.DoDismiss; i++ {
		m.warn("cannot write out the files of "+ids[i], m.keepBeside(ctx, m.task(ids[i])))
	}
	look := m.look()
	for _, id := range ids {
		views = append(views, look.task(id))
	}
	return views, nil
}

func (e *Edit) expand(command ext.TaskCommand) (ids []string, err error) {
	for _, name := range command.IDs {
		t, err := e.Find(name)
		if goal := e.Goal(name); err != nil && goal != nil {
			for _, member := range e.Tasks {
				if member.Goal == goal.ID && member.FollowsGoal(command.Action) {
					ids = append(ids, member.ID)
				}
			}
		} else if err != nil {
			return nil, err
		} else if !slices.Contains(ids, t.ID) {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) == 0 {
		return nil, ext.Errorf(ext.Invalid, "there is no task to %s", command.Action)
	}
	return ids, nil
}
