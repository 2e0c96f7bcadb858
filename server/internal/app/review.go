package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/change"
)

func (a *App) routeReviews() {
	ext.Handle(a.router, ext.ReviewMembers, a.reviews.Members)
	ext.Handle(a.router, ext.ReviewList, withoutParams(a.changes.List))
	ext.Handle(a.router, ext.ReviewStart, a.reviews.Start)
	ext.Handle(a.router, ext.ReviewShow, a.reviews.Show)
	ext.Handle(a.router, ext.ReviewJudge, a.reviews.Judge)
	ext.Handle(a.router, ext.ReviewComment, a.reviews.Comment)
	ext.Handle(a.router, ext.ReviewFinish, a.reviews.Finish)
	ext.Handle(a.router, ext.ReviewTest, a.reviews.Test)
	ext.Handle(a.router, ext.ReviewCover, a.reviews.Cover)
	onReview(a, ext.ReviewText, a.changes.Text)
	onReview(a, ext.ReviewEditBegin, func(ctx context.Context, ref change.Ref, edit ext.ReviewEdit) (ext.None, error) {
		return ext.None{}, a.changes.EditBegin(ctx, ref, edit)
	})
	onReview(a, ext.ReviewEditEnd, func(ctx context.Context, ref change.Ref, file ext.ReviewFileRef) (ext.None, error) {
		return ext.None{}, a.changes.EditEnd(ctx, ref, file.Path)
	})
	onReview(a, ext.ReviewUncomment, func(ctx context.Context, ref change.Ref, note ext.CommentRef) (ext.None, error) {
		return ext.None{}, a.changes.Uncomment(ctx, ref, note.Comment)
	})
	ext.Handle(a.router, ext.UndoList, withoutParams(a.reviews.Steps))
	ext.Handle(a.router, ext.Undo, a.reviews.Undo)
	ext.Handle(a.router, ext.DocumentSaved, withoutResult(func(ctx context.Context, save ext.Save) error {
		a.tests.Saved(save.Path)
		return a.changes.Saved(ctx, save)
	}))
	ext.Handle(a.router, ext.DocumentCatchUp, a.changes.CatchUp)
}

// onReview handles a method whose parameters name a review.
func onReview[P interface{ ReviewID() string }, R any](a *App, method ext.Method[P, R], handle func(context.Context, change.Ref, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		ref, err := a.reviews.Resolve(params.ReviewID())
		if err != nil {
			return result, err
		}
		return handle(ctx, ref, params)
	})
}

func withoutParams[R any](handle func(context.Context) (R, error)) func(context.Context, ext.None) (R, error) {
	return func(ctx context.Context, _ ext.None) (R, error) { return handle(ctx) }
}

func withoutResult[P any](handle func(context.Context, P) error) func(context.Context, P) (ext.None, error) {
	return func(ctx context.Context, params P) (ext.None, error) { return ext.None{}, handle(ctx, params) }
}
