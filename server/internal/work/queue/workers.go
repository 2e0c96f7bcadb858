package queue

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
)

// LimitsOf returns the limits that settings give.
func LimitsOf(given settings.Settings) task.Limits {
	limits := task.Limits{Running: given.Tasks.MaxRunning, InReview: given.Tasks.MaxInReview, Slots: map[string]int{}}
	for name := range given.Workers {
		if worker, invalid := given.Worker(name); invalid == nil {
			limits.Slots[name] = worker.Slots
		}
	}
	return limits
}

func (m *Manager) targetOf(ctx context.Context, origin workspace.Workspace, name, queue string) (target remote.Target, err error) {
	target = remote.Target{Name: name, Queue: queue, Caller: origin.Env}
	if target.Worker, err = origin.Settings.Worker(name); err != nil {
		return target, err
	}
	target.Format, err = m.objectFormat(ctx)
	return target, err
}

// objectFormat asks git once.
func (m *Manager) objectFormat(ctx context.Context) (format string, err error) {
	if known := m.format.Load(); known != nil {
		return *known, nil
	}
	if format, err = m.repo(ctx).ObjectFormat(ctx); err == nil {
		m.format.Store(&format)
	}
	return format, err
}

// callerSpace is the workspace of the client that asks.
func (m *Manager) callerSpace(ctx context.Context) (workspace.Workspace, error) {
	caller := ext.CallerOf(ctx)
	return m.Spaces.At(ctx, caller.Dir, caller.Env, workspace.User())
}

// DescribeWorkers lists the workers that some settings name.
func (m *Manager) DescribeWorkers(given settings.Settings) (views []ext.Worker) {
	running := m.Board.Now().RunningOn()
	for _, name := range slices.Sorted(maps.Keys(given.Workers)) {
		view := m.Workers.Describe(name)
		view.Running, view.Slots = running[name], given.Workers[name].Slots
		views = append(views, view)
	}
	return views
}

// relieve has a queue's worker let go of what is no longer needed. That is the whole Job, if it has nothing more to do.
func (m *Manager) relieve(ctx context.Context, origin workspace.Workspace, q task.Queue) {
	if q.Worker == "" {
		return
	}
	ctx = context.WithoutCancel(ctx)
	target, err := m.targetOf(ctx, origin, q.Worker, q.ID)
	board := m.Board.Now()
	if now := board.Queue(q.ID); err == nil && (now == nil || now.Worker != q.Worker || len(board.Lanes()[q.ID]) == 0) {
		err = m.Workers.Dismiss(ctx, target)
	}
	m.warn("cannot delete the Job of "+q.ID, err)
	if link := m.Workers.Live(target); link != nil {
		go m.tidy(link, q.Worker)
	}
}

// tidy tells a worker what is still in use. If the link drops, the next one does.
func (m *Manager) tidy(link *remote.Link, worker string) {
	var used inUse
	board := m.Board.Now()
	lanes := board.Lanes()
	for _, q := range board.Queues {
		if q.Worker == worker {
			used.Queues = append(used.Queues, q.ID)
			used.Tasks = append(used.Tasks, task.IDs(lanes[q.ID])...)
		}
	}
	if _, err := farTidy.Call(m.ctx, link, used); !errors.Is(err, remote.ErrDropped) {
		m.warn("cannot tidy the worker "+worker, err)
	}
}

// Examine checks each step on the way to a worker, and then has that check itself.
func (m *Manager) Examine(ctx context.Context, ref ext.WorkerRef) (checks []ext.Check, err error) {
	failed := func(step string, err error, usual string) ([]ext.Check, error) {
		text := ext.TextOf(err)
		check := ext.Check{Name: step, Level: ext.LevelError, Detail: text, Next: usual}
		if at := strings.LastIndex(text, ".\n"); at >= 0 {
			check.Detail, check.Next = text[:at+1], text[at+2:]+"."
		}
		return append(checks, check), nil
	}
	origin, err := m.callerSpace(ctx)
	if err != nil {
		return nil, err
	}
	// No queue has this name, so the Job is the check's own.
	target, err := m.targetOf(ctx, origin, ref.Worker, ".doctor")
	if err != nil {
		return failed("worker", err, "Correct your settings.")
	}
	o, err := orderFor(origin, target, ref.Agent)
	if err != nil {
		return failed("worker", err, "Set it, or take it out of `env`.")
	}
	sent := cmp.Or(strings.Join(target.Env, ", "), "no variable")
	checks = append(checks, ext.Check{Name: "worker", Level: ext.LevelInfo, Detail: ref.Worker + " is sent " + sent})

	station, err := m.Workers.Hold(target)
	if err != nil {
		return nil, err
	}
	defer func() {
		station.Release()
		m.warn("cannot delete the Job of the check", m.Workers.Dismiss(context.WithoutCancel(ctx), target))
	}()
	link, err := station.Open(ctx)
	if err != nil {
		return failed("link", err, "Correct [workers."+ref.Worker+"], or mend the machine.")
	}
	checks = append(checks, ext.Check{Name: "link", Level: ext.LevelInfo, Detail: "Lanehand " + link.Version + " runs there"})
	far, err := farDoctor.Call(ctx, link, o)
	if err != nil {
		return failed("worker", err, "See that its home folder can be written to, and has room.")
	}
	for _, check := range far {
		check.Remedy = ""
		if check.Next != "" {
			check.Next = "On " + ref.Worker + ": " + strings.TrimSpace(check.Next)
		}
		checks = append(checks, check)
	}
	return checks, nil
}
