package queue

import (
	"cmp"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// prepare gives the task its files and its session. An ending means that it cannot start after all.
func (r *runner) prepare() (ending, error) {
	r.say("preparing its files")
	if err := r.takeSite(); err != nil {
		return nil, err
	}
	dir, end, err := r.site.prepare(r)
	if end != nil || err != nil {
		return end, err
	}
	inherited, err := r.joinSession(dir)
	if err != nil {
		return nil, err
	}
	t := r.task()
	if inherited && t.Options.Context == ext.ContextCompact {
		return nil, r.compact()
	}
	// A task that needs no further turn goes straight to its checks, which read the change.
	if t.Run.Briefed && len(t.Run.Messages) == 0 {
		return nil, r.seal(func(*task.Task) {})
	}
	return nil, nil
}

// joinSession goes on in the task's own session, or inherits the queue's last if it asks for that, or else starts one.
func (r *runner) joinSession(dir string) (inherited bool, err error) {
	defer r.m.holdRun(r.id)()
	tasks := r.m.Board.Now()
	t := tasks.Task(r.id)
	q := tasks.Queue(t.Queue)
	earlier := t.Run.Session
	if earlier == "" && t.Reuses() {
		earlier = q.Session
	}
	r.session, err = r.m.Sessions.ForTask(r.ctx, t.ID, earlier, ext.NewSession{
		Agent: cmp.Or(t.Options.Agent, q.Agent), Model: t.Options.Model, Mode: t.Mode(), Title: t.ID + " " + t.Title(), Dir: dir,
	})
	if err != nil {
		return false, err
	}
	r.session.ExpectAnother(slices.ContainsFunc(tasks.Tasks, func(next *task.Task) bool {
		return next.Queue == t.Queue && next.State == ext.TaskQueued && !next.Reuses()
	}))
	id := r.session.ID()
	r.spent = r.session.View().Usage
	if id == t.Run.Session && id == q.Session {
		return false, nil
	}
	return t.Run.Session == "" && id == earlier, r.m.Edit(r.ctx, "task/session", func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			t.Run.Briefed = t.Run.Briefed && t.Run.Session == id
			t.Run.Session = id
		})
		q := *e.Queue(t.Queue)
		q.Session = id
		e.PutQueue(q)
		return nil
	})
}

func (r *runner) compact() error {
	r.say("compacting")
	turn, err := r.session.Compact(r.ctx)
	if err != nil {
		return r.note("The session could not be compacted, so it goes on as it is.")
	}
	_, err = r.await(r.session, turn)
	return err
}
