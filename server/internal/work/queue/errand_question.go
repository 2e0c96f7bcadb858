package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
)

// relay asks the user each of the worker's open questions once, and withdraws those that it no longer has.
func (e *errand) relay(questions []ext.Question) {
	for id, withdraw := range e.asked {
		if !slices.ContainsFunc(questions, func(q ext.Question) bool { return q.ID == id }) {
			withdraw()
			delete(e.asked, id)
		}
	}
	for _, q := range questions {
		if e.asked[q.ID] != nil {
			continue
		}
		ctx, withdraw := context.WithCancel(e.ctx)
		e.asked[q.ID] = withdraw
		q.Task, q.Session = e.id, e.task().Run.Session
		// What is allowed for the project would be remembered only on the worker.
		q.Options = slices.DeleteFunc(q.Options, func(option ext.Option) bool { return option.Reply == ext.ReplyProject })
		e.helpers.Go(func() { e.ask(ctx, q) })
	}
}

// ask tries again while the disk refuses the question an id.
func (e *errand) ask(ctx context.Context, q ext.Question) {
	deliver := func(ctx context.Context, answer ext.Answer) error { return e.answer(ctx, q.ID, answer) }
	for {
		if _, err := e.m.Questions.AskAnd(ctx, q, deliver); err == nil {
			return
		}
		select {
		case <-time.After(longestPause):
		case <-ctx.Done():
			return
		}
	}
}

func (e *errand) answer(ctx context.Context, id string, answer ext.Answer) error {
	ctx, cancel := context.WithTimeout(ctx, replyWithin)
	defer cancel()
	err := remote.ErrDropped
	if link := e.station.Live(); link != nil {
		answer.ID = id
		_, err = ext.QuestionAnswer.Call(ctx, link, answer)
	}
	if errors.Is(err, remote.ErrDropped) || ctx.Err() != nil {
		return ext.Errorf(ext.Conflict,
			"the link to the worker %s is down; if the question still waits once that is back, answer again", e.target.Name)
	}
	return err
}
