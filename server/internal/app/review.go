package app

import (
	"context"

	ext "lanehand/protocol-ext"
)

func (a *App) routeReviews() {
	ext.Handle(a.router, ext.ReviewList, withoutParams(a.checkouts.List))
	ext.Handle(a.router, ext.ReviewStart, a.checkouts.Start)
	ext.Handle(a.router, ext.ReviewShow, a.checkouts.Show)
	ext.Handle(a.router, ext.ReviewText, a.checkouts.Text)
	ext.Handle(a.router, ext.ReviewJudge, a.checkouts.Judge)
	ext.Handle(a.router, ext.ReviewEditBegin, withoutResult(a.checkouts.EditBegin))
	ext.Handle(a.router, ext.ReviewEditEnd, withoutResult(a.checkouts.EditEnd))
	ext.Handle(a.router, ext.ReviewComment, a.checkouts.Comment)
	ext.Handle(a.router, ext.ReviewUncomment, withoutResult(a.checkouts.Uncomment))
	ext.Handle(a.router, ext.ReviewFinish, a.checkouts.Finish)

	ext.Handle(a.router, ext.UndoList, withoutParams(a.checkouts.Steps))
	ext.Handle(a.router, ext.Undo, a.checkouts.Undo)

	ext.Handle(a.router, ext.VcsStatus, withoutParams(a.checkouts.Describe))
	ext.Handle(a.router, ext.VcsDiff, a.checkouts.Diff)
	ext.Handle(a.router, ext.VcsCommit, a.checkouts.CommitOwn)

	ext.Handle(a.router, ext.DocumentSaved, withoutResult(a.checkouts.Saved))
	ext.Handle(a.router, ext.DocumentCatchUp, a.checkouts.CatchUp)
}

func withoutParams[R any](handle func(context.Context) (R, error)) func(context.Context, ext.None) (R, error) {
	return func(ctx context.Context, _ ext.None) (R, error) { return handle(ctx) }
}

func withoutResult[P any](handle func(context.Context, P) error) func(context.Context, P) (ext.None, error) {
	return func(ctx context.Context, params P) (ext.None, error) { return ext.None{}, handle(ctx, params) }
}
