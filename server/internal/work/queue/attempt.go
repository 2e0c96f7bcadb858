package queue

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/attempt"
	"lanehand/server/internal/work/evidence"
	"lanehand/server/internal/work/landing"
)

// run gives the agent turns until the task has a report and its tests pass, or it needs the user.
func (r *runner) run() (ending, error) {
	if end, err := r.prepare(); end != nil || err != nil {
		return end, err
	}
	for {
		found, err := attempt.Run(r, r.session.Regimen().Rounds)
		if found == nil {
			return r.end, err
		}
		if found.Feedback != "" {
			return r.stillFailing(found.Tests, found.Problem), nil
		}
		changed, err := r.sealLate()
		if err != nil {
			return nil, err
		}
		if changed {
			continue
		}
		sentBack, err := r.haveRead()
		if err != nil {
			return nil, err
		}
		if !sentBack {
			return r.offer(found.Tests, r.account())
		}
	}
}

func (r *runner) stillFailing(tests evidence.Result, problem string) ending {
	return func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			t.Result.Tests, t.Result.TestState = tests.String(), tests.State()
			t.Run.Evidence = tests.Key
		})
		return e.ask(r.id, ext.AskTests, problem)
	}
}

// waive takes the work to review as it is, with whatever its tests say.
func (r *runner) waive() (ending, error) {
	found, err := attempt.Test(r.ctx, r.m.Changes, r.session, r.work)
	if err != nil {
		return nil, err
	}
	return r.offer(found.Tests, r.account())
}

// Turn implements attempt.Work. It goes on until the agent has reported, and has had every message.
func (r *runner) Turn(feedback string) (check bool, err error) {
	if feedback != "" {
		err = r.tell(feedback)
	}
	var reply string
	for reminded := false; r.end == nil && err == nil; {
		switch t := r.task(); {
		case r.ctx.Err() != nil:
			err = context.Cause(r.ctx)
		case t.Run.Waived && len(t.Run.Messages) == 0:
			r.end, err = r.waive()
		case !t.Run.Briefed, len(t.Run.Messages) > 0, r.interrupted():
			reply, err = r.turn()
		case t.Run.Asked != "":
			r.end = r.asking(ext.AskQuestion, t.Run.Asked)
		case t.Run.Blocked:
			r.end = r.asking(ext.AskQuestion, "The agent is blocked. "+t.Run.Reported)
		case t.Run.Reported == "" && reminded:
			r.end = r.asking(ext.AskQuestion, strings.TrimSpace("The agent stopped without a report. "+prompt.Clip(reply, 4<<10)))
		case t.Run.Reported == "":
			reminded = true
			err = r.tell(prompt.Render("task-remind", nil))
		case t.Planning():
			r.end = r.proposePlan
		default:
			return true, nil
		}
	}
	return false, err
}

func (r *runner) tell(message string) error {
	return r.amend("task/again", func(t *task.Task) { t.Tell(message) })
}

func (r *runner) proposePlan(e *Edit) error {
	e.Amend(r.id, func(t *task.Task) { t.Run.Plan = t.Run.Reported })
	return e.ask(r.id, ext.AskPlan, "Approve this plan?")
}

// Check implements attempt.Work.
func (r *runner) Check() (attempt.Finding, error) {
	var unresolved []string
	for _, file := range r.work.Files {
		marked := slices.ContainsFunc(file.Added, func(line string) bool { return strings.HasPrefix(line, git.Marker) })
		if marked && slices.Contains(r.task().Run.Conflicts, file.Path) {
			unresolved = append(unresolved, file.Path)
		}
	}
	if len(unresolved) > 0 {
		return attempt.Finding{
			Feedback: prompt.Render("task-conflict", unresolved),
			Problem:  "Conflict markers remain in " + prompt.Listed(unresolved) + ".",
		}, nil
	}
	r.say("testing")
	return attempt.Test(r.ctx, r.m.Changes, r.session, r.work)
}

// offer takes a task that has passed its checks to review, and on to the branch if the commit mode says so.
func (r *runner) offer(tests evidence.Result, replies string) (ending, error) {
	origin, err := r.m.originOf(r.ctx, r.task())
	if err != nil {
		return nil, err
	}
	offered := task.Offered{Tests: tests.Summary(), Evidence: tests.Key, Replies: replies, LeftOut: r.leftOut}
	offered.At = time.Now().UnixMilli()
	offered.Due = origin.Settings.Commit.Mode == landing.AfterTask && !r.m.Spaces.Place.Private && !r.task().NeedsReview()
	return func(e *Edit) error {
		if err := e.Apply(r.id, offered); err != nil {
			return err
		}
		t := e.Task(r.id)
		if t.Run.Due {
			e.launch(r.id, (*runner).landDue)
		}
		q := *e.Queue(t.Queue)
		q.Limited = 0
		e.PutQueue(q)
		return nil
	}, r.site.present(r)
}

// account adds the agent's replies to review comments, which may be in a report or in a message, to the last report.
func (r *runner) account() string {
	var replied strings.Builder
	for _, text := range r.said {
		_, replies := review.Replies(text)
		for _, comment := range slices.Sorted(maps.Keys(replies)) {
			fmt.Fprintf(&replied, "\n[%s] %s", comment, replies[comment])
		}
	}
	t := r.task()
	last, _ := review.Replies(t.Run.Reported)
	if replied.Len() == 0 && last == t.Result.Summary {
		return ""
	}
	return last + replied.String()
}
