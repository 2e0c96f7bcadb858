package app

import (
	"context"

	ext "lanehand/protocol-ext"
)

func (a *App) routeQuestions() {
	ext.Handle(a.router, ext.QuestionList, func(context.Context, ext.None) ([]ext.Question, error) { return a.questions.List(), nil })
	ext.Handle(a.router, ext.QuestionAnswer, func(ctx context.Context, answer ext.Answer) (ext.None, error) {
		if found, err := a.tasks.Answer(ctx, answer); found || err != nil {
			return ext.None{}, err
		}
		return ext.None{}, a.questions.Answer(ctx, answer)
	})
}
