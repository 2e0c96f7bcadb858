package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

func (a *App) routeReviews() {
	ext.Handle(a.router, ext.ReviewList, withoutParams(a.checkouts.List))
	ext.Handle(a.router, ext.ReviewStart, a.startReview)
	ext.Handle(a.router, ext.ReviewShow, a.showReview)
	onReview(a, ext.ReviewText, func(p *ext.SideRef) *string { return &p.ID }, a.checkouts.Text)
	ext.Handle(a.router, ext.ReviewJudge, a.judgeReview)
	onReview(a, ext.ReviewEditBegin, func(p *ext.ReviewFileRef) *string { return &p.ID }, withoutResult(a.checkouts.EditBegin))
	onReview(a, ext.ReviewEditEnd, func(p *ext.ReviewFileRef) *string { return &p.ID }, withoutResult(a.checkouts.EditEnd))
	ext.Handle(a.router, ext.ReviewComment, a.commentOnReview)
	onReview(a, ext.ReviewUncomment, func(p *ext.CommentRef) *string { return &p.ID }, withoutResult(a.checkouts.Uncomment))
	ext.Handle(a.router, ext.ReviewFinish, a.finishReview)

	ext.Handle(a.router, ext.UndoList, withoutParams(a.checkouts.Steps))
	ext.Handle(a.router, ext.Undo, a.undo)

	ext.Handle(a.router, ext.VcsStatus, withoutParams(a.checkouts.Describe))
	ext.Handle(a.router, ext.VcsDiff, a.checkouts.Diff)
	ext.Handle(a.router, ext.VcsCommit, func(ctx context.Context, request ext.CommitRequest) (ext.Finished, error) {
		if confined, err := a.sessions.Confine(ctx); err != nil || confined.Confines() {
			ctx = git.WithConfiner(ctx, a.sessions.Confiner(ctx))
		}
		if t, missing := a.tasks.Get(a.tasks.TaskOf(ext.CallerOf(ctx).Session)); missing == nil && a.reviewID(t.ID) == t.ID {
			return a.tasks.CommitSoFar(ctx, t.ID, request.Message)
		}
		return a.checkouts.CommitOwn(ctx, request)
	})

	ext.Handle(a.router, ext.DocumentSaved, withoutResult(a.checkouts.Saved))
	ext.Handle(a.router, ext.DocumentCatchUp, a.checkouts.CatchUp)
}

// onReview handles a method whose parameters name a review, by any id that stands for it.
func onReview[P, R any](a *App, method ext.Method[P, R], id func(*P) *string, handle func(context.Context, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (R, error) {
		*id(&params) = a.reviewID(*id(&params))
		return handle(ctx, params)
	})
}

func withoutParams[R any](handle func(context.Context) (R, error)) func(context.Context, ext.None) (R, error) {
	return func(ctx context.Context, _ ext.None) (R, error) { return handle(ctx) }
}

func withoutResult[P any](handle func(context.Context, P) error) func(context.Context, P) (ext.None, error) {
	return func(ctx context.Context, params P) (ext.None, error) { return ext.None{}, handle(ctx, params) }
}
