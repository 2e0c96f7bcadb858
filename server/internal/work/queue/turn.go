package queue

import (
	"context"
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/evidence"
	"lanehand/server/internal/work/landing"
)

// turn gives the agent all that waits for it, stores what comes of that, and returns the agent's last words.
func (r *runner) turn() (reply string, err error) {
	r.say("with its agent")
	accepted, err := r.send()
	if err != nil {
		return "", errors.Join(err, r.amend("task/unsent", r.unsend))
	}
	result, err := r.await(r.session, accepted)
	if err != nil {
		return "", err
	}
	r.said = append(r.said, result.Reply, r.task().Run.Reported)
	if result.Outcome == ext.TurnInterrupted {
		return "", errShutdown
	}
	ended := func(t *task.Task) {
		t.Run.Prompt, t.Run.Turn = "", 0
		if result.Outcome != ext.TurnDone && result.Outcome != ext.TurnLimited {
			r.unsend(t)
		}
	}
	if err = r.seal(ended); err != nil {
		err = errors.Join(err, r.amend("task/turn", ended))
	}
	switch remedy := r.session.View().Remedy; {
	case err != nil || result.Outcome == ext.TurnDone:
	case result.Outcome == ext.TurnCancelled:
		err = errCancelled
	case result.Outcome == ext.TurnLimited:
		r.end, err = r.limited(result)
	case remedy == ext.RemedyClear:
		err = r.startOver()
	case remedy == ext.RemedySetup:
		err = &ext.Error{Code: ext.NeedsSetup, Message: result.Error}
	default:
		err = errors.New(result.Error)
	}
	return result.Reply, err
}

// unsend has the messages of a turn that did not end well wait for the next, as the agent may never have seen them.
func (r *runner) unsend(t *task.Task) { t.Run.Messages = slices.Concat(r.lastSent, t.Run.Messages) }

func (r *runner) interrupted() bool { return r.session.View().State == ext.SessionInterrupted }

// send stores the prompt with the task first, so that after a crash it can be told whether the session has it.
func (r *runner) send() (ext.Accepted, error) {
	r.lastSent = nil
	if r.interrupted() {
		return r.session.Resume(r.ctx)
	}
	origin, err := r.m.originOf(r.ctx, r.task())
	if err != nil {
		return ext.Accepted{}, err
	}
	next := r.session.NextTurn()
	var request session.Request
	var messages []string
	err = r.m.Edit(r.ctx, "task/prompt", func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			request.Text = promptFor(e.Board, t, origin.Settings.Commit.Mode)
			if !t.Run.Briefed {
				request.Summary = strings.Join(append([]string{t.Prompt}, t.Run.Messages...), "\n\n")
			}
			messages, t.Run.Messages = t.Run.Messages, nil
			t.Run.Prompt, t.Run.Turn = request.Text, next.Turn
			t.Run.Briefed, t.Run.Waived = true, false
			t.Run.Reported, t.Run.Asked, t.Run.Blocked = "", "", false
		})
		return nil
	})
	if err != nil {
		return ext.Accepted{}, err
	}
	r.lastSent = messages
	return r.session.Send(r.ctx, request)
}

// How much of the earlier tasks' summaries a prompt holds.
const (
	toldTasks   = 8
	toldSummary = 1 << 10
)

func promptFor(board *task.Board, t *task.Task, commitMode string) string {
	if t.Run.Briefed {
		return prompt.Render("task-again", t.Run.Messages)
	}
	brief := briefOf(board, t)
	var plan string
	if t.Run.Approved {
		plan = t.Run.Plan
	}
	return prompt.Render("task", map[string]any{
		"ID": brief.ID, "Prompt": t.Prompt, "Goal": brief.Goal, "Earlier": brief.Earlier, "Plan": plan, "Messages": t.Run.Messages,
		"Again": t.HasChange(), "Planning": t.Planning(), "MayCommit": commitMode == landing.Discretion && !t.NeedsReview(),
	})
}

func briefOf(board *task.Board, t *task.Task) task.Brief {
	if t.Guest != nil {
		return t.Guest.Brief
	}
	brief := task.Brief{ID: t.ID, Goal: board.Goal(t.Goal)}
	for _, id := range t.After[:min(len(t.After), toldTasks)] {
		before := board.Task(id)
		brief.Earlier = append(brief.Earlier, task.Earlier{Title: before.Title(), Summary: prompt.Clip(before.Result.Summary, toldSummary)})
	}
	return brief
}

// await waits for a turn to end, however the task does: until then the agent may still write.
func (r *runner) await(s *session.Session, turn ext.Accepted) (ext.TurnResult, error) {
	lasting := context.WithoutCancel(r.ctx)
	defer context.AfterFunc(r.ctx, func() {
		if errors.Is(context.Cause(r.ctx), errCancelled) {
			_, _ = s.Cancel(lasting)
		}
	})()
	return s.Wait(lasting, turn.Turn)
}

// seal stores the task's change and usage as they are now, together with whatever else is to be stored.
func (r *runner) seal(also func(*task.Task)) error {
	defer r.m.holdRun(r.id)()
	return r.site.seal(context.WithoutCancel(r.ctx), r.m, r.task(), func(found sealed) error {
		r.work, r.leftOut = found.Work, found.leftOut
		var used ext.Usage
		if r.session != nil {
			now := r.session.View().Usage
			used, r.spent = now.Since(r.spent), now
		}
		blobs := store.Blobs{}
		beside := r.task().Run.Beside
		if found.beside {
			beside = change.StoreBeside(r.task(), found.Beside, blobs)
		}
		return r.m.Edit(r.ctx, "task/seal", func(e *Edit) error {
			e.Amend(r.id, func(t *task.Task) {
				t.Run.Beside = beside
				t.Result.Usage = t.Result.Usage.Plus(used)
				r.describe(t)
				also(t)
			})
			return e.Tx.PutBlobs(blobs)
		})
	})
}

// describe gives a task the work that has been sealed.
func (r *runner) describe(t *task.Task) {
	t.Run.Base, t.Run.Head, t.Run.Epoch = r.work.Base, r.work.Head, r.work.Epoch
	if len(r.work.Files) == 0 {
		t.Run.Head = t.Run.Base
	}
	t.Result.Changed = r.work.Paths()
	if summary, _ := review.Replies(t.Run.Reported); !t.Run.Blocked && !t.Planning() {
		t.Sum(summary)
	}
	t.Result.Flags = evidence.Weakened(r.work.Files)
	t.Note(r.leftOut...)
}

// sealLate ends an agent that has been at work since its turn, and reports whether that has changed the task's work.
func (r *runner) sealLate() (changed bool, err error) {
	if !r.session.Stirred() {
		return false, nil
	}
	r.session.Release()
	before := r.work.Version()
	err = r.seal(func(*task.Task) {})
	return r.work.Version() != before, err
}

// startOver gives the task to a fresh conversation when the agent has lost the old one. The session says so.
func (r *runner) startOver() error {
	if err := r.session.Clear(r.ctx); err != nil {
		return err
	}
	r.spent = ext.Usage{}
	return r.amend("task/again", func(t *task.Task) { t.Run.Briefed = false })
}
