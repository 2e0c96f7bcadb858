package queue

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/gate"
)

// turn gives the agent all that waits for it, and stores what comes of that. An ending means that the task cannot go on now.
func (r *runner) turn() (result ext.TurnResult, _ ending, err error) {
	r.say("with its agent")
	accepted, err := r.send()
	if err != nil {
		return result, nil, err
	}
	if result, err = r.await(accepted); err != nil {
		return result, nil, err
	}
	r.said = append(r.said, result.Reply, r.task().Run.Reported)
	if result.Outcome == ext.TurnInterrupted {
		return result, nil, errShutdown
	}
	if err := r.seal(func(t *task.Task) { t.Run.Prompt, t.Run.Turn = "", 0 }); err != nil {
		return result, nil, err
	}
	switch remedy := r.session.View().Remedy; {
	case result.Outcome == ext.TurnDone:
		return result, nil, nil
	case result.Outcome == ext.TurnCancelled:
		return result, nil, errCancelled
	case result.Outcome == ext.TurnLimited:
		end, err := r.limited(result.Error)
		return result, end, err
	case remedy == ext.RemedyClear:
		return result, nil, r.startOver()
	case remedy == ext.RemedySetup:
		return result, nil, &ext.Error{Code: ext.NeedsSetup, Message: result.Error}
	default:
		return result, nil, errors.New(result.Error)
	}
}

func (r *runner) interrupted() bool { return r.session.View().State == ext.SessionInterrupted }

// send stores the prompt with the task first, so that after a crash it can be told whether the session has it.
func (r *runner) send() (ext.Accepted, error) {
	if r.interrupted() {
		return r.session.Resume(r.ctx)
	}
	loaded, err := r.m.settingsOf(r.ctx, r.task().Origin)
	if err != nil {
		return ext.Accepted{}, err
	}
	next, shown := r.session.NextTurn(), ""
	err = r.m.Edit(r.ctx, "task/prompt", func(e *Edit) error {
		e.Change(e.Task(r.id), func(t *task.Task) {
			if t.Run.Prompt = promptFor(e.Board, t, loaded.Commit.Mode); !t.Run.Briefed {
				shown = strings.Join(append([]string{t.Prompt}, t.Run.Messages...), "\n\n")
			}
			r.lastSent, t.Run.Messages = t.Run.Messages, nil
			t.Run.Turn, t.Run.Briefed, t.Run.Waived, t.Run.Reported, t.Run.Asked = next.Turn, true, false, "", ""
		})
		return nil
	})
	if err != nil {
		return ext.Accepted{}, err
	}
	return r.session.Send(r.ctx, session.Request{Text: r.task().Run.Prompt, Summary: shown})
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
	type earlier struct{ Title, Summary string }
	var before []earlier
	for _, id := range t.After[:min(len(t.After), toldTasks)] {
		before = append(before, earlier{board.Task(id).Title(), prompt.Clip(board.Task(id).Result.Summary, toldSummary)})
	}
	var plan string
	if t.Run.Approved {
		plan = t.Run.Plan
	}
	return prompt.Render("task", map[string]any{
		"ID": t.ID, "Prompt": t.Prompt, "Goal": board.Goal(t.Goal), "Earlier": before, "Plan": plan, "Messages": t.Run.Messages,
		"Again": t.HasChange(), "Planning": t.Planning(), "MayCommit": commitMode == "discretion",
	})
}

// await waits for a turn to end, however the task does: until then the agent may still write.
func (r *runner) await(turn ext.Accepted) (ext.TurnResult, error) {
	lasting := context.WithoutCancel(r.ctx)
	defer context.AfterFunc(r.ctx, func() {
		if errors.Is(context.Cause(r.ctx), errCancelled) {
			_, _ = r.session.Cancel(lasting)
		}
	})()
	return r.session.Wait(lasting, turn.Turn)
}

// seal stores the task's change and usage as they are now, together with whatever else is to be stored.
func (r *runner) seal(also func(*task.Task)) error {
	ctx := context.WithoutCancel(r.ctx)
	work, err := r.capture(ctx)
	if err != nil {
		return err
	}
	var used ext.Usage
	if r.session != nil {
		now := r.session.View().Usage
		used, r.spent = now.Since(r.spent), now
	}
	r.leftOut = work.Notes
	return r.change("task/seal", func(t *task.Task) {
		t.Run.Base, t.Run.Head, t.Result.Changed = work.Base, work.Head, nil
		if len(r.files) == 0 {
			t.Run.Head = t.Run.Base
		}
		for _, file := range r.files {
			t.Result.Changed = append(t.Result.Changed, file.Path)
		}
		summary, _ := review.Replies(t.Run.Reported)
		t.Result.Flags, t.Result.Usage, t.Result.Summary = gate.Weakened(r.files), t.Result.Usage.Plus(used), cmp.Or(summary, t.Result.Summary)
		t.Note(work.Notes...)
		// It is no longer the work that an undo took back, or that a finished review held.
		t.Run.Step, t.Run.Undone, t.Run.Settled = "", "", false
		also(t)
	})
}

// startOver gives the task to a fresh conversation when the agent has lost the old one. The session says so.
func (r *runner) startOver() error {
	if err := r.session.Clear(r.ctx); err != nil {
		return err
	}
	r.spent = ext.Usage{}
	return r.change("task/again", func(t *task.Task) { t.Run.Briefed, t.Run.Messages = false, slices.Concat(r.lastSent, t.Run.Messages) })
}

// limited puts the task back at the head of its queue, and pauses that.
func (r *runner) limited(why string) (ending, error) {
	loaded, err := r.m.settingsOf(r.ctx, r.task().Origin)
	return func(e *Edit, t *task.Task) {
		e.Change(t, func(t *task.Task) {
			t.State = ext.TaskQueued
			t.Tell(prompt.Render("resume", nil))
			t.Note(why)
		})
		q := *e.Queue(t.Queue)
		q.Paused, q.Why, q.Limited = true, "the agent has reached a usage limit", q.Limited+1
		if loaded.Tasks.ResumeAfterLimit {
			q.Resumes = time.Now().Add(loaded.Tasks.Pause(q.Limited)).UnixMilli()
		}
		e.PutQueue(q)
	}, err
}

// summaryWithReplies adds the agent's replies to review comments, which may be in a report or in a message, to the summary.
func (r *runner) summaryWithReplies() string {
	summary := r.task().Result.Summary
	for _, text := range r.said {
		_, replies := review.Replies(text)
		for _, comment := range slices.Sorted(maps.Keys(replies)) {
			summary += "\n[" + comment + "] " + replies[comment]
		}
	}
	return summary
}
