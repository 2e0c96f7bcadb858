package app

import (
	"context"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/git"
)

func (a *App) routeReviews() {
	ext.Handle(a.router, ext.ReviewList, withoutParams(a.checkouts.List))
	ext.Handle(a.router, ext.ReviewStart, a.checkouts.Start)
	onReview(a, ext.ReviewShow, func(p *ext.ReviewQuery) *string { return &p.ID }, a.checkouts.Show)
	onReview(a, ext.ReviewText, func(p *ext.SideRef) *string { return &p.ID }, a.checkouts.Text)
	onReview(a, ext.ReviewJudge, func(p *ext.Judgement) *string { return &p.ID }, a.checkouts.Judge)
	onReview(a, ext.ReviewEditBegin, func(p *ext.ReviewFileRef) *string { return &p.ID }, withoutResult(a.checkouts.EditBegin))
	onReview(a, ext.ReviewEditEnd, func(p *ext.ReviewFileRef) *string { return &p.ID }, withoutResult(a.checkouts.EditEnd))
	onReview(a, ext.ReviewComment, func(p *ext.NewComment) *string { return &p.ID }, a.checkouts.Comment)
	onReview(a, ext.ReviewUncomment, func(p *ext.CommentRef) *string { return &p.ID }, withoutResult(a.checkouts.Uncomment))
	onReview(a, ext.ReviewFinish, func(p *ext.Finish) *string { return &p.ID }, a.finishReview)

	ext.Handle(a.router, ext.UndoList, withoutParams(a.checkouts.Steps))
	ext.Handle(a.router, ext.Undo, a.checkouts.Undo)

	ext.Handle(a.router, ext.VcsStatus, withoutParams(a.checkouts.Describe))
	ext.Handle(a.router, ext.VcsDiff, a.checkouts.Diff)
	ext.Handle(a.router, ext.VcsCommit, func(ctx context.Context, request ext.CommitRequest) (ext.Finished, error) {
		if confined, err := a.sessions.Confine(ctx); err != nil || confined.Confines() {
			ctx = git.WithConfiner(ctx, a.sessions.Confiner(ctx))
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

func (a *App) reviewID(id string) string { return strings.ToUpper(id) }

func (a *App) finishReview(ctx context.Context, request ext.Finish) (ext.Finished, error) {
	return a.checkouts.Finish(ctx, request)
}

func withoutParams[R any](handle func(context.Context) (R, error)) func(context.Context, ext.None) (R, error) {
	return func(ctx context.Context, _ ext.None) (R, error) { return handle(ctx) }
}

func withoutResult[P any](handle func(context.Context, P) error) func(context.Context, P) (ext.None, error) {
	return func(ctx context.Context, params P) (ext.None, error) { return ext.None{}, handle(ctx, params) }
}
