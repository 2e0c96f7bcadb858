package app

import (
	"context"

	ext "lanehand/protocol-ext"
)

func (a *App) routeTasks() {
	ext.Handle(a.router, ext.TaskAdd, a.tasks.Add)
	ext.Handle(a.router, ext.TaskAddEach, a.tasks.AddEach)
	ext.Handle(a.router, ext.TaskList, withoutContext(a.tasks.List))
	ext.Handle(a.router, ext.TaskGet, func(_ context.Context, ref ext.TaskRef) (ext.TaskDetail, error) { return a.tasks.Get(ref.ID) })
	ext.Handle(a.router, ext.TaskChoose, withoutContext(a.tasks.Choices))
	ext.Handle(a.router, ext.TaskUpdate, a.tasks.Update)
	ext.Handle(a.router, ext.TaskDo, a.tasks.Do)
	ext.Handle(a.router, ext.TaskCommit, func(ctx context.Context, ref ext.TaskRef) (ext.Finished, error) {
		return a.reviews.Finish(ctx, ext.Finish{ID: ref.ID, Unreviewed: true})
	})
	ext.Handle(a.router, ext.TaskOpen, func(ctx context.Context, ref ext.TaskRef) (ext.Folder, error) { return a.tasks.Open(ctx, ref.ID) })
	ext.Handle(a.router, ext.TaskWait, func(ctx context.Context, refs ext.TaskRefs) ([]ext.Task, error) { return a.tasks.Wait(ctx, refs.IDs) })
	ext.Handle(a.router, ext.TaskDocument, withoutContext(a.tasks.Document))
	ext.Handle(a.router, ext.TaskSave, a.tasks.SaveDocument)

	ext.Handle(a.router, ext.TaskReport, withoutResult(a.tasks.Report))
	ext.Handle(a.router, ext.TaskAsk, withoutResult(func(ctx context.Context, note ext.AgentNote) error { return a.tasks.Ask(ctx, note.Text) }))
	ext.Handle(a.router, ext.TaskFile, func(ctx context.Context, note ext.AgentNote) (ext.Task, error) {
		filed, err := a.tasks.File(ctx, note.Text)
		if s, missing := a.sessions.Get(ext.CallerOf(ctx).Session); missing == nil && err == nil {
			s.LinkCall("task_file", ext.Link{Title: filed.Title, Task: filed.ID})
		}
		return filed, err
	})

	ext.Handle(a.router, ext.BoardGet, func(ctx context.Context, _ ext.None) (ext.Board, error) {
		board := a.tasks.Overview()
		board.Workers = a.workers(ctx)
		return a.pulls.Annotate(ctx, board), nil
	})
	ext.Handle(a.router, ext.GoalSave, a.tasks.SaveGoal)
	ext.Handle(a.router, ext.GoalRemove, withoutResult(func(ctx context.Context, ref ext.TaskRef) error { return a.tasks.RemoveGoal(ctx, ref.ID) }))
	ext.Handle(a.router, ext.QueueSave, a.tasks.SaveQueue)
	ext.Handle(a.router, ext.QueueRemove, a.tasks.RemoveQueue)
}

func withoutContext[P, R any](handle func(P) (R, error)) func(context.Context, P) (R, error) {
	return func(_ context.Context, params P) (R, error) { return handle(params) }
}
