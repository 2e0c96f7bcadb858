package task

import (
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// Command is one of a task's Actions, done by the user or the Manager.
type Command struct {
	Action ext.TaskAction
	// Text is a message, or the reason for a dismissal.
	Text string
	// Origin, if set, is where the task is readied or queued from.
	Origin Origin
	// Queue and Position are where it is queued.
	Queue    Queue
	Position int
	// At is in Unix milliseconds.
	At int64
}

func (c Command) apply(t *Task) error {
	if err := t.Permit(c.Action); err != nil {
		return err
	}
	t.Unseen = false
	// Work that has begun keeps the branch that it began on.
	if c.Origin.Root != "" && t.Run.Order == 0 {
		t.Origin = c.Origin
	}
	switch c.Action {
	case ext.DoSeen:
	case ext.DoDraft:
		t.unqueue(ext.TaskDraft)
	case ext.DoReady:
		t.unqueue(ext.TaskReady)
	case ext.DoQueue:
		return t.enqueue(c.Queue, c.Position)
	case ext.DoStart, ext.DoRetry:
		t.sendBack()
	case ext.DoMessage:
		return t.message(c.Text)
	case ext.DoCancel:
		t.stop()
	case ext.DoDismiss:
		t.State = ext.TaskDismissed
		t.Detail = c.Text
		t.Result.Finished = c.At
	default:
		return ext.Errorf(ext.Invalid, "%q is not done through task/do", c.Action)
	}
	return nil
}

func (t *Task) unqueue(state ext.TaskState) {
	t.State = state
	t.Queue = ""
	t.Wanted = false
}

func (t *Task) enqueue(q Queue, position int) error {
	if !q.Here && t.Origin.Branch() == "" {
		return ext.Errorf(ext.Invalid, "a worktree needs a branch with a commit to start from and be committed on, and %s is on none; "+
			"commit or switch to a branch, or run `lanehand queue set %s --here`", t.Origin.Root, q.ID)
	}
	if t.HasChange() && t.Run.Here != q.Here {
		return ext.Errorf(ext.Conflict,
			"%s has work that cannot move between a worktree and your checkout; choose a queue like its own", t.ID)
	}
	t.State = ext.TaskQueued
	t.Queue, t.Position = q.ID, position
	t.Run.Here = q.Here
	return nil
}

func (t *Task) message(text string) error {
	if strings.TrimSpace(text) == "" {
		return ext.Errorf(ext.Invalid, "the message is empty")
	}
	t.Tell(text)
	if !t.Is(ext.TaskQueued, ext.TaskRunning) {
		t.sendBack()
	}
	return ext.CheckText("the message, with those that wait,", strings.Join(t.Run.Messages, ""))
}

// Answered settles the question that a task waits with.
type Answered ext.Answer

func (a Answered) apply(t *Task) error {
	if err := t.require(ext.TaskWaiting); err != nil {
		return err
	}
	question := t.Run.Question
	if a.Reply == ext.ReplyDeny && question.Kind == ext.AskConflict {
		t.State, t.Detail = ext.TaskReview, question.Text
		return nil
	}
	t.sendBack()
	switch {
	case a.Reply == ext.ReplyDeny:
		t.stop()
	case a.Reply == ext.ReplyText && t.Run.Asked != "":
		t.Tell(prompt.Render("task-answer", map[string]string{"Question": t.Run.Asked, "Answer": a.Text}))
	case a.Reply == ext.ReplyText && question.Kind == ext.AskPlan:
		t.Tell(prompt.Render("task-replan", map[string]string{"Plan": t.Run.Plan, "Answer": a.Text}))
	case a.Reply == ext.ReplyText:
		t.Tell(a.Text)
	case question.Kind == ext.AskPlan:
		t.Run.Approved = true
		t.Tell(prompt.Render("task-approved", t.Run.Plan))
	case question.Kind == ext.AskTests, question.Kind == ext.AskQuestion:
		t.Run.Waived = true
	}
	return nil
}
