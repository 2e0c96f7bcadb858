package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/evidence"
)

// take stores what is new in a report. Nothing in one is trusted further than an agent's word.
func (e *errand) take(link *remote.Link, now report) error {
	if now.Task.Guest == nil {
		return e.refuse("has sent a report on no task")
	}
	if err := e.mirror(now); err != nil {
		return err
	}
	if err := e.receive(link, now.Task); err != nil {
		return err
	}
	e.relay(now.Questions)
	if now.Digest != e.seen {
		e.say(strings.TrimSpace(now.Doing + " on " + e.target.Name))
	}
	return nil
}

func (e *errand) mirror(now report) (err error) {
	if now.Conversation == "" {
		return nil
	}
	if of := e.original(now.Conversation); e.session == nil || e.session.Original() != of {
		if err := e.joinMirror(of); err != nil {
			return err
		}
	}
	// The entries that the mirror has already are not published again.
	now.Session.Entries = slices.DeleteFunc(now.Session.Entries, func(entry store.Entry) bool {
		at := entry.Shown.Index - 1
		return at >= 0 && at < len(e.versions) && e.versions[at] == entry.Shown.Version
	})
	e.versions, err = e.session.Mirror(e.ctx, now.Session, e.versions)
	if ext.CodeOf(err) == ext.Invalid {
		return e.refuse("cannot be followed: %w", err)
	}
	return err
}

func (e *errand) joinMirror(of session.Original) error {
	defer e.m.holdRun(e.id)()
	s, err := e.m.Sessions.MirrorFor(e.ctx, e.task(), of, session.RegimenOf(e.origin.Settings))
	if err != nil {
		return err
	}
	versions, err := s.Versions()
	if err != nil {
		return err
	}
	if err := e.m.amend(e.ctx, "task/session", e.id, func(t *task.Task) { t.Run.Session = s.ID() }); err != nil {
		return err
	}
	if e.session != nil {
		e.session.Unwatch()
	}
	e.session, e.versions = s, versions
	return nil
}

// receive stores the work that the worker has sealed. Only its tree is taken, into a commit of ours on our own base.
func (e *errand) receive(link *remote.Link, far task.Task) (err error) {
	t, repo := e.task(), e.m.repo(e.ctx)
	known := far.Run.Head == t.Run.Errand.Received || t.Run.Errand.Received == "" && far.Run.Head == t.Run.Head
	if known && far.Result.Usage == t.Result.Usage && (!far.AtRest() || e.work.Head != "") {
		return nil
	}
	work := change.Work{Base: t.Run.Base, Head: t.Run.Head}
	if !known {
		if work.Head, err = e.fetch(link, t, far.Run.Head); err != nil {
			return err
		}
	}
	if work.Files, err = repo.Lines(e.ctx, work.Base, work.Head); err != nil {
		return err
	}
	e.work = work
	return e.m.amend(e.ctx, "task/seal", e.id, func(t *task.Task) {
		errand := *t.Run.Errand
		errand.Received = far.Run.Head
		t.Run.Errand = &errand
		e.describe(t)
		t.Result.Summary, t.Result.Usage = far.Result.Summary, far.Result.Usage
	})
}

func (e *errand) fetch(link *remote.Link, t *task.Task, commit string) (head string, err error) {
	repo, base := e.m.repo(e.ctx), t.Run.Base
	if commit == base {
		return base, nil
	}
	if !git.IsID(commit) {
		return "", e.refuse("has named no commit as its work")
	}
	pack, err := farWork.Call(e.ctx, link, [2]string{base, commit})
	if err != nil {
		return "", err
	}
	if err := repo.Unpack(e.ctx, pack); errors.Is(err, git.ErrMalformed) {
		return "", e.refuse("has sent work that git refuses: %w", err)
	} else if err != nil {
		return "", err
	}
	changed, err := repo.Diff(e.ctx, base, commit)
	if err != nil {
		return "", e.refuse("has sent work that cannot be read: %w", err)
	}
	for path, entry := range changed.New {
		if entry.Mode == git.Submodule {
			return "", e.refuse("has moved the submodule %s, which no task may do", ext.PathText(path))
		}
	}
	trees, err := repo.Trees(e.ctx, commit)
	if err != nil {
		return "", err
	}
	if head, err = repo.Note(e.ctx, trees[0], base, t.ID+": "+t.Title()); err != nil {
		return "", err
	}
	return head, repo.Pin(e.ctx, map[string]string{t.Pin(): head})
}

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
		id := q.ID
		ctx, withdraw := context.WithCancel(e.ctx)
		e.asked[id] = withdraw
		q.Task, q.Session = e.id, e.task().Run.Session
		// What is allowed for the project would be remembered only on the worker.
		q.Options = slices.DeleteFunc(q.Options, func(option ext.Option) bool { return option.Reply == ext.ReplyProject })
		e.helpers.Go(func() {
			for ctx.Err() == nil {
				_, err := e.m.Questions.AskAnd(ctx, q, func(ctx context.Context, answer ext.Answer) error { return e.answer(ctx, id, answer) })
				if err == nil {
					return
				}
				if ctx.Err() == nil {
					e.m.pause(longestPause)
				}
			}
		})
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
		return ext.Errorf(ext.Conflict, "the link to the worker %s is down; if the question still waits once that is back, answer again", e.target.Name)
	}
	return err
}

// conclusion gives the task the state that it came to rest in.
func (e *errand) conclusion(now report) (ending, error) {
	far := now.Task
	tests, err := e.keepTests(now.Tests)
	if err != nil {
		return nil, err
	}
	e.file(now.Filed)
	progress := func(t *task.Task) {
		unheard := t.Run.Messages[min(max(far.Guest.Heard, 0), len(t.Run.Messages)):]
		t.Run.TakeProgress(far.Run)
		t.Run.Messages = slices.Concat(far.Run.Messages, unheard)
		t.Run.Findings = far.Run.Findings
		t.Result.Summary = far.Result.Summary
		t.Note(far.Run.Notes...)
		t.Note(e.leftOut...)
	}
	e.leftOut = slices.Concat(far.Run.LeftOut, e.besideNote(far))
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
		end = e.failing(fmt.Errorf("the worker %s stopped it, as it had not heard from this machine. Its work so far is kept", e.target.Name))
	case now.Paused:
		end = e.failing(ext.Errorf(ext.NeedsSetup, "on the worker %s: %s\n`lanehand doctor --worker %[1]s` checks it.", e.target.Name, far.Detail))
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
	key, err := evidence.Key(e.ctx, e.m.repo(e.ctx), e.work.Base, e.work.Head, nil)
	if err != nil || key != tests.Key {
		return evidence.Result{}, err
	}
	return e.m.Evidence.Keep(e.ctx, tests)
}

func (e *errand) besideNote(far task.Task) []string {
	var names []string
	for _, beside := range far.Run.Beside {
		names = append(names, beside.Name)
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("What it did to %s is in no commit, so it stays on the worker %s.", prompt.Listed(names), e.target.Name)}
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
