package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// choosing makes an edit in which the user may name a branch for some tasks, and says so if that had to be made.
// Tasks in review then move to whichever branch they are now meant for.
func (m *Manager) choosing(ctx context.Context, operation string, name *string, meant func(*task.Task) bool, change func(*Edit) error) (made string, err error) {
	before, takeBack := m.Board.Now(), func() {}
	if name != nil && *name != "" {
		if made, takeBack, err = m.provide(ctx, *name, meant); err != nil {
			return "", err
		}
	}
	if err := m.Edit(ctx, operation, change); err != nil {
		takeBack()
		return "", err
	}
	m.restack(context.WithoutCancel(ctx), m.Board.Now().Retargeted(before))
	return made, nil
}

// provide makes a branch that is missing: where a remote has it, or where the tasks were headed, or else at the caller's HEAD.
func (m *Manager) provide(ctx context.Context, name string, meant func(*task.Task) bool) (made string, takeBack func(), err error) {
	if m.Spaces.Place.Private {
		return "", nil, ext.Errorf(ext.Invalid, "branches need a git repository, and %s is not in one; `git init` makes one", m.Spaces.Place.Root)
	}
	repo, ref := m.repo(ctx), git.BranchRef(name)
	if err := repo.CheckBranch(ctx, name); err != nil {
		return "", nil, err
	}
	if commit, err := repo.Resolve(ctx, ref); commit != "" || err != nil {
		return "", func() {}, err
	}
	from, err := m.startOf(ctx, name, meant)
	if err != nil {
		return "", nil, err
	}
	if from.Commit == "" {
		return "", nil, ext.Errorf(ext.Invalid, "there is no commit yet to start the branch %s from; make one first", name)
	}
	if err := repo.MoveRef(ctx, ref, "", from.Commit, "branch: Created from "+from.Ref); err != nil {
		return "", nil, fmt.Errorf("cannot make the branch %s: %w", name, err)
	}
	takeBack = func() {
		m.warn("cannot remove "+ref, repo.MoveRef(context.WithoutCancel(ctx), ref, from.Commit, "", "unused"))
	}
	source := cmp.Or(from.Branch(), strings.TrimPrefix(from.Ref, "refs/remotes/"))
	return fmt.Sprintf("Made the branch %s from %s (%.7s).", name, source, from.Commit), takeBack, nil
}

func (m *Manager) startOf(ctx context.Context, name string, meant func(*task.Task) bool) (from git.Tip, err error) {
	repo, tasks := m.repo(ctx), m.Board.Now().Tasks
	from.Ref = repo.OnRemote(ctx, name)
	first := slices.IndexFunc(tasks, func(t *task.Task) bool { return !t.Closed() && t.Origin.Branch() != "" && meant(t) })
	if from.Ref == "" && first >= 0 {
		from.Ref = repo.NowCalled(ctx, tasks[first].Origin.Ref)
	}
	if from.Ref != "" {
		if from.Commit, err = repo.Resolve(ctx, from.Ref); from.Commit != "" || err != nil {
			return from, err
		}
	}
	at, err := m.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return from, err
	}
	return at.Repo(ctx).Head(ctx)
}

func noTask(*task.Task) bool { return false }

// aim points every open task at the branch that has been chosen for it. One that is landing keeps its course.
func (e *Edit) aim() {
	for _, t := range e.Tasks {
		if t.Closed() || t.Landing != "" || t.Origin.Root == "" {
			continue
		}
		if aimed := t.Origin.Toward(e.Chosen(t)); aimed != t.Origin {
			e.Amend(t.ID, func(t *task.Task) { t.Origin = aimed })
		}
	}
}

// FollowRename has the board follow a branch that the user has renamed, and returns the full name that it has now.
func (m *Manager) FollowRename(ctx context.Context, ref string) string {
	renamed := m.repo(ctx).NowCalled(ctx, ref)
	if renamed == ref {
		return ref
	}
	old, now := git.Tip{Ref: ref}.Branch(), git.Tip{Ref: renamed}.Branch()
	m.warn("cannot follow "+old+" to "+now, m.Edit(ctx, "branch/rename", func(e *Edit) error {
		e.rename(old, now)
		return nil
	}))
	return renamed
}

func (e *Edit) rename(old, now string) {
	for _, t := range e.Tasks {
		next := *t
		next.Origin = t.Origin.Renamed(old, now)
		if t.Onto == old {
			next.Onto = now
		}
		if next.Origin != t.Origin || next.Onto != t.Onto {
			e.PutTask(&next)
		}
	}
	for _, goal := range e.Goals {
		if next := *goal; next.Branch == old {
			next.Branch = now
			e.PutGoal(next)
		}
	}
	for _, queue := range e.Queues {
		if next := *queue; next.Branch == old {
			next.Branch = now
			e.PutQueue(next)
		}
	}
}
