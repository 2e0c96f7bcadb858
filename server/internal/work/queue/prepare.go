package queue

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// prepare gives the task its files and its session. An ending means that it cannot start after all.
func (r *runner) prepare() (ending, error) {
	dir := r.task().Origin.Dir()
	if !r.task().Run.Here {
		r.say("preparing its worktree")
		if end, err := r.moveWorktree(); end != nil || err != nil {
			return end, err
		}
		dir = r.tree.Folder(r.task().Origin.Folder)
	}
	if err := r.joinSession(dir); err != nil {
		return nil, err
	}
	if r.tree != nil {
		notes, err := r.m.Gate.Provide(r.session.AsAgent(r.ctx), r.tree)
		if err = cmp.Or(err, r.note(notes...)); err != nil {
			return nil, err
		}
	}
	// A task that needs no further turn goes straight to its checks, which read the change.
	if t := r.task(); t.Run.Briefed && len(t.Run.Messages) == 0 {
		return nil, r.seal(func(*task.Task) {})
	}
	return nil, nil
}

// takeWorktree also stores any work that the worktree holds beyond the last seal, with the task that did it.
func (r *runner) takeWorktree() error {
	t := r.task()
	r.tree = r.m.Worktrees.Tree(t.Queue)
	release, err := r.tree.Take(r.ctx)
	if err != nil {
		return err
	}
	r.free = release
	caller := ext.CallerOf(r.ctx)
	caller.Env = r.tree.Environment(caller.Env, t.Origin.Root)
	r.ctx = ext.WithCaller(r.ctx, caller)
	switch last := r.m.task(r.tree.Label().Task); {
	case last == nil || last.Run.Offered || last.Run.Worktree != t.Queue || !r.tree.Exists():
	case last.ID == t.ID:
		return r.seal(func(*task.Task) {})
	case last.Is(ext.TaskFailed, ext.TaskQueued):
		// It may have failed just because its work could not be stored, as on a full disk.
		return (&runner{m: r.m, id: last.ID, ctx: r.ctx, tree: r.tree}).seal(func(*task.Task) {})
	}
	return nil
}

// moveWorktree puts the task's change, as its review has left it, on the branch's tip and all that it stands on.
func (r *runner) moveWorktree() (ending, error) {
	m := r.m
	defer m.hold(r.id)()
	if err := m.rehome(r.ctx, r.id); err != nil {
		return nil, err
	}
	if err := r.takeWorktree(); err != nil {
		return nil, err
	}
	t := r.task()
	if t.Run.Offered {
		if err := m.Checkouts.Hold(r.ctx, t.ID); err != nil {
			return nil, err
		}
	}
	placed, err := m.place(r.ctx, t)
	if err != nil {
		return nil, err
	}
	if clash := placed.clash; clash != nil {
		return func(e *Edit, t *task.Task) {
			e.Change(t, func(t *task.Task) { t.State, t.Run.Order, t.Run.Stack = ext.TaskQueued, 0, nil })
			e.conflict(clash.id, placed.stack, clash.paths)
		}, nil
	}
	notes, err := r.tree.Move(r.ctx, worktree.Contents{Origin: t.Origin.Root, Base: placed.base, Head: placed.head, Task: t.ID})
	if err != nil {
		return nil, err
	}
	if t.Run.Base == "" {
		ctx := ext.WithCaller(m.ctx, ext.CallerOf(r.ctx))
		r.noted = sync.OnceFunc(func() { r.noteUncommitted(ctx) })
		time.AfterFunc(time.Second, r.noted)
	}
	return nil, r.change("task/prepare", func(t *task.Task) {
		t.Run.Base, t.Run.Head, t.Run.Stack, t.Run.Offered, t.Run.Worktree = placed.base, placed.head, placed.stack, false, t.Queue
		t.Run.Reviewed = ""
		if t.Note(append(notes, placed.notes...)...); len(placed.conflicts) > 0 {
			t.Run.Conflicts, t.Run.Waived = placed.conflicts, false
			t.Tell(prompt.Render("task-conflict", placed.conflicts))
		}
	})
}

// noteUncommitted runs once the agent has had time to start, since it has to look at every file of the user's.
func (r *runner) noteUncommitted(ctx context.Context) {
	origin := r.task().Origin
	place, err := r.m.Place.Locate(ctx, origin.Root, ext.CallerOf(ctx).Env)
	if err != nil {
		return
	}
	status, _ := git.Open(place, ext.CallerOf(ctx).Env).Status(ctx)
	if slices.ContainsFunc(status, func(file ext.ChangedFile) bool { return !task.IsOurs(file.Path) }) {
		_ = r.note("It started from the last commit of " + origin.Branch() + ". Your uncommitted work is not included.")
	}
}

func (r *runner) note(notes ...string) error {
	if len(notes) == 0 {
		return nil
	}
	return r.change("task/note", func(t *task.Task) { t.Note(notes...) })
}

func reuses(t *task.Task) bool {
	return t.Options.Context == ext.ContextReuse || t.Options.Context == ext.ContextCompact
}

// joinSession goes on in the task's own session, or in the queue's last if it asks for that, or else starts one.
func (r *runner) joinSession(dir string) (err error) {
	board, _ := r.m.Board()
	t := board.Task(r.id)
	q := board.Queue(t.Queue)
	want := ext.NewSession{Agent: cmp.Or(t.Options.Agent, q.Agent), Model: t.Options.Model, Mode: t.Mode(), Title: t.ID + " " + t.Title(), Dir: dir}
	earlier := t.Run.Session
	if earlier == "" && reuses(t) {
		earlier = q.Session
	}
	if r.session, err = r.m.Sessions.ForTask(r.ctx, t.ID, earlier, want); err != nil {
		return err
	}
	r.session.ExpectAnother(slices.ContainsFunc(board.Tasks, func(next *task.Task) bool {
		return next.Queue == t.Queue && next.State == ext.TaskQueued && !reuses(next)
	}))
	id := r.session.ID()
	r.spent = r.session.View().Usage
	if id == t.Run.Session && id == q.Session {
		return nil
	}
	err = r.m.Edit(r.ctx, "task/session", func(e *Edit) error {
		e.Change(e.Task(r.id), func(t *task.Task) { t.Run.Briefed, t.Run.Session = t.Run.Briefed && t.Run.Session == id, id })
		q := *e.Queue(t.Queue)
		q.Session = id
		e.PutQueue(q)
		return nil
	})
	if err != nil || t.Run.Session != "" || id != earlier || t.Options.Context != ext.ContextCompact {
		return err
	}
	r.say("compacting")
	turn, err := r.session.Compact(r.ctx)
	if err != nil {
		return r.note("The session could not be compacted, so it goes on as it is.")
	}
	_, err = r.await(turn)
	return err
}

// capture reads the task's change from where it works.
func (r *runner) capture(ctx context.Context) (work worktree.Sealed, err error) {
	m, t := r.m, r.task()
	if r.tree == nil {
		work.Base, work.Head, r.files, err = m.Proposed(ctx, t.Run.Session)
		return work, err
	}
	if work, err = r.tree.Seal(ctx, t.ID+": "+t.Title(), pinOf(t.ID)); err == nil {
		r.files, err = m.repo(ctx).Lines(ctx, work.Base, work.Head)
	}
	return work, err
}

func pinOf(id string) string { return "tasks/" + id }
