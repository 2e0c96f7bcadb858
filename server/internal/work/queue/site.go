package queue

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
)

// site is where a task works. All that differs between a worktree and the user's own checkout is behind it.
type site interface {
	// prepare gives the task its files, and returns its folder. An ending means that it cannot start after all.
	prepare(r *runner) (dir string, end ending, err error)
	// seal reads a task's change, and has record store it with the task.
	seal(ctx context.Context, m *Manager, t *task.Task, record func(sealed) error) error
	// present tells the task's review of the work that it is about to get.
	present(r *runner) error
	// holds reports whether the task's files are there.
	holds(t *task.Task) bool
	leave()
}

// sealed is a task's change, and notes on the files that are left out of it.
type sealed struct {
	change.Work
	leftOut []string
	// beside is true if the task's own record is to have the changes outside the commit.
	beside bool
}

// takeSite also stores any work that a worktree holds beyond the last seal, with the task that did it.
func (r *runner) takeSite() error {
	t := r.task()
	if t.Run.Here {
		return nil
	}
	origin, err := r.m.originOf(r.ctx, t)
	if err != nil {
		return err
	}
	tree, err := origin.Borrow(r.ctx, t.Queue)
	if err != nil {
		return err
	}
	r.site = &apart{Worktree: tree, noted: func() {}}
	last := r.m.task(tree.Label().Task)
	if last == nil || last.Run.Offered || last.Run.Worktree != t.Queue || !tree.Exists() {
		return nil
	}
	// Another may have failed just because its work could not be stored, as on a full disk.
	if last.ID != t.ID && !last.Is(ext.TaskFailed, ext.TaskQueued) {
		return nil
	}
	if err := r.catchUp(tree, last); err != nil {
		return err
	}
	return (&runner{m: r.m, id: last.ID, ctx: r.ctx, site: r.site}).seal(func(*task.Task) {})
}

// storeLeftovers is takeSite for a task that is about to leave this machine, if it has worked here.
func (r *runner) storeLeftovers() error {
	if t := r.task(); t.Run.Worktree != t.Queue {
		return nil
	}
	err := r.takeSite()
	r.site.leave()
	r.site = away{}
	return err
}

// catchUp tells a worktree of a commit that its task's agent made just before a crash.
func (r *runner) catchUp(tree *workspace.Worktree, t *task.Task) error {
	base := tree.Label().Base
	if t.Run.Turn == 0 || t.Run.Base == base {
		return nil
	}
	if parent, _ := r.m.repo(r.ctx).Resolve(r.ctx, t.Run.Base+"^"); parent != base {
		return nil
	}
	return tree.Rebase(r.ctx, t.Run.Base)
}

// here is the user's checkout. A task has no review of its own there: its change is part of its session's.
type here struct{}

func (here) prepare(r *runner) (string, ending, error) { return r.task().Origin.Dir(), nil, nil }

func (here) seal(ctx context.Context, m *Manager, t *task.Task, record func(sealed) error) error {
	work, err := m.Changes.WorkOf(ctx, t.Run.Session)
	if err != nil {
		return err
	}
	return record(sealed{Work: work})
}

// present has the review go by the reports of its tasks, not by their turns' last words.
func (here) present(r *runner) error {
	t := r.task()
	var summaries []string
	for _, other := range r.m.Board.Now().Holding(t.Review()) {
		if (other.ID == t.ID || other.State == ext.TaskReview) && other.Result.Summary != "" {
			summaries = append(summaries, other.Result.Summary)
		}
	}
	return r.m.Changes.Present(r.ctx, t, summaries)
}

func (here) holds(*task.Task) bool { return true }

func (here) leave() {}

// away is a worker, which holds the files and seals them itself.
type away struct{ here }

// present has nothing to do, since a desk follows its task.
func (away) present(*runner) error { return nil }

// apart is the worktree of the task's queue.
type apart struct {
	*workspace.Worktree
	// noted returns once the task has its note on the user's uncommitted work, if it needs one.
	noted func()
}

// prepare puts the task's change, as its review has left it, on the branch's tip and all that it stands on.
func (a *apart) prepare(r *runner) (string, ending, error) {
	t := r.task()
	placed, end, err := r.place()
	if end != nil || err != nil {
		return "", end, err
	}
	beside, err := r.m.Changes.Beside(r.ctx, t)
	if err != nil {
		return "", nil, err
	}
	notes, err := a.Fill(r.ctx, worktree.Contents{Base: placed.base, Head: placed.head, Task: t.ID, Beside: beside})
	if err != nil {
		return "", nil, err
	}
	if t.Run.Base == "" {
		a.noted = sync.OnceFunc(r.noteUncommitted)
		time.AfterFunc(time.Second, a.noted)
	}
	err = r.begin(placed, nil, func(t *task.Task) {
		t.Run.Worktree = t.Queue
		t.Note(t.Guest.Placed(notes)...)
	})
	if err != nil {
		return "", nil, err
	}
	// The session takes its environment from its caller.
	r.ctx = ext.WithCaller(r.ctx, ext.Caller{Role: ext.RoleDaemon, Dir: a.Dir, Env: a.Env})
	notes, err = a.Prepare(r.ctx)
	return a.Dir, nil, cmp.Or(err, r.note(t.Guest.Placed(notes)...))
}

// place works out the commits that the task starts from. An ending means that it cannot start after all.
func (r *runner) place() (placement, ending, error) {
	placed, err := r.m.stacker(r.ctx).place(r.task())
	if err != nil || placed.clash == nil {
		return placed, nil, err
	}
	return placed, func(e *Edit) error {
		_ = e.conflict(placed.clash.id, placed.stack, placed.clash.text) // that task may have moved on
		return e.Apply(r.id, task.Requeued{Unbegun: true})
	}, nil
}

// begin stores a placement, together with whatever else is to be stored.
func (r *runner) begin(placed placement, blobs store.Blobs, also func(*task.Task)) error {
	var needed []string
	// A worker dismisses the tasks that it has no more use for, which says nothing of those that follow.
	if r.task().Guest == nil {
		needed = r.m.Board.Now().Dismissed(r.task())
	}
	return r.m.Edit(r.ctx, "task/prepare", func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			also(t)
			t.Need(needed...)
			placed.describe(t)
		})
		return e.Tx.PutBlobs(blobs)
	})
}

// describe has a task start from a placement.
func (p placement) describe(t *task.Task) {
	t.Run.Base, t.Run.Head, t.Run.Stack = p.base, p.head, p.stack
	t.Run.Offered, t.Run.Reviewed = false, ""
	t.Note(p.notes...)
	if len(p.conflicts) > 0 {
		t.Run.Conflicts, t.Run.Waived = p.conflicts, false
		t.Tell(prompt.Render("task-conflict", p.conflicts))
	}
	if len(t.Run.Needed) > 0 && len(t.Run.Messages) > 0 {
		t.Tell(prompt.Render("task-needed", t.Run.Needed))
	}
}

func (a *apart) seal(ctx context.Context, m *Manager, t *task.Task, record func(sealed) error) error {
	found, err := a.Seal(ctx, t.ID+": "+t.Title(), t.Pin())
	if err != nil {
		return err
	}
	work := change.Work{Base: found.Base, Head: found.Head, Tree: found.Tree, Beside: found.Beside}
	work.Blind = t.Guest.Blind(a.Label().Lacks)
	if work.Files, err = m.repo(ctx).Lines(ctx, work.Base, work.Head); err != nil {
		return err
	}
	if err := record(sealed{work, t.Guest.Placed(found.Notes), found.Known}); err != nil || !found.Known {
		return err
	}
	return a.Stored(found.Beside)
}

// present has nothing to do, since a desk follows its task.
func (*apart) present(*runner) error { return nil }

func (a *apart) holds(t *task.Task) bool { return a.Exists() && a.Label().Task == t.ID }

func (a *apart) leave() {
	a.Release()
	a.noted()
}

// noteUncommitted runs once the agent has had time to start, since it has to look at every file of the user's.
func (r *runner) noteUncommitted() {
	m, t := r.m, r.task()
	ctx := m.onBehalfOf(t)
	at, err := m.Checkouts.At(ctx, m.Spaces.Home(t.Origin).Root)
	if err != nil {
		return
	}
	status, _ := at.Repo(ctx).Status(ctx)
	if slices.ContainsFunc(status, func(file ext.ChangedFile) bool { return !task.IsOurs(file.Path) }) {
		note := "It started from the last commit of " + t.Origin.Branch() + ". Your uncommitted work is not included."
		_ = m.amend(ctx, "task/note", t.ID, func(t *task.Task) { t.Note(note) })
	}
}
