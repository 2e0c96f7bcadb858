package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/evidence"
)

// conclusion gives the task the state that it came to rest in.
func (e *errand) conclusion(link *remote.Link, now report) (ending, error) {
	far := now.Task
	tests, err := e.keepTests(now.Tests)
	if err != nil {
		return nil, err
	}
	rescued, err := e.rescueSkipped(link, far)
	if err != nil {
		return nil, err
	}
	e.file(now.Filed)
	if _, err := farReceived.Call(e.ctx, link, far.Guest.Errand); errors.Is(err, remote.ErrDropped) {
		return nil, err
	}
	e.leftOut = slices.Concat(far.Run.LeftOut, rescued)
	progress := func(t *task.Task) {
		unheard := t.Run.Messages[min(max(far.Guest.Heard, 0), len(t.Run.Messages)):]
		t.Run.TakeProgress(far.Run)
		t.Run.Messages = slices.Concat(far.Run.Messages, unheard)
		t.Run.Findings = far.Run.Findings
		t.Result.Summary = far.Result.Summary
		t.Note(far.Run.Notes...)
		t.Note(e.leftOut...)
	}
	var end ending
	switch question := far.Run.Question; {
	case errors.Is(context.Cause(e.runner.ctx), errCancelled):
		end = e.failing(errCancelled)
	case far.State == ext.TaskReview:
		if end, err = e.offer(tests, far.Run.Replies); err != nil {
			return nil, err
		}
	case far.State == ext.TaskWaiting && question != nil && question.Kind == ext.AskTests:
		end = e.stillFailing(tests, question.Text)
	case far.State == ext.TaskWaiting && question != nil && question.Kind != ext.AskConflict && options[question.Kind] != nil:
		end = e.asking(question.Kind, question.Text)
	case far.State == ext.TaskQueued && now.Paused:
		end = e.requeueAtLimit(ext.Account{AgentName: now.Session.View.AgentName, Limited: now.Session.Last.Resets}, e.origin)
	case far.Run.Stopped, far.State == ext.TaskQueued:
		end = e.failing(fmt.Errorf("the worker %s stopped it while out of touch. Its work so far is kept", e.target.Name))
	case now.Paused:
		const missing = "on the worker %s: %s\n`lanehand doctor --worker %[1]s` checks it."
		end = e.failing(ext.Errorf(ext.NeedsSetup, missing, e.target.Name, far.Detail))
	default:
		end = e.failing(fmt.Errorf("on the worker %s: %s", e.target.Name, far.Detail))
	}
	return func(edit *Edit) error {
		// The errand stays as it is for the next daemon.
		if e.m.ctx.Err() != nil {
			return nil //nolint:nilerr // a shutdown is no failure
		}
		edit.Amend(e.id, progress)
		return end(edit)
	}, nil
}

// keepTests stores a result that is for the very work which was received. Any other counts as none.
func (e *errand) keepTests(tests evidence.Result) (evidence.Result, error) {
	if tests.Tree() == "" {
		if known, ok := e.m.Evidence.Get(tests.Key); ok && known.Passed == 0 {
			return known, nil
		}
		return evidence.Result{}, nil
	}
	key, err := evidence.Key(e.ctx, e.m.repo(e.ctx), e.work.Base, e.work.Head, e.work.Beside)
	if err != nil || key != tests.Key {
		return evidence.Result{}, err
	}
	return e.m.Evidence.Keep(e.ctx, tests)
}

// file puts the problems that the agent has found into Incoming, unless the board has had them.
func (e *errand) file(problems []string) {
	asAgent := ext.WithCaller(e.ctx, ext.Caller{Role: ext.RoleAgent, Session: e.task().Run.Session})
	for _, text := range problems {
		if !slices.ContainsFunc(e.m.Board.Now().Tasks, func(t *task.Task) bool { return t.Prompt == text }) {
			_, err := e.m.File(asAgent, text)
			e.m.warn("cannot file what "+e.id+" has found", err)
		}
	}
}
