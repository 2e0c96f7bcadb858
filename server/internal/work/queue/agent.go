package queue

import (
	"cmp"
	"context"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// maxIncoming keeps an agent in a loop from burying the board.
const maxIncoming = 500

// Report takes the summary with which the calling agent ends its task.
func (m *Manager) Report(ctx context.Context, report ext.AgentReport) error {
	if !slices.Contains([]ext.TaskOutcome{"", ext.OutcomeDone, ext.OutcomeBlocked}, report.Outcome) {
		return ext.Errorf(ext.Invalid, "there is no outcome %q; there are done and blocked", report.Outcome)
	}
	return m.hear(ctx, "task/report", report.Text, func(run *task.Run, text string) {
		run.Reported, run.Asked = text, ""
		run.Blocked = report.Outcome == ext.OutcomeBlocked
	})
}

// Ask takes the question with which the calling agent ends its turn.
func (m *Manager) Ask(ctx context.Context, question string) error {
	return m.hear(ctx, "task/ask", question, func(run *task.Run, text string) { run.Reported, run.Asked = "", text })
}

func (m *Manager) hear(ctx context.Context, operation, text string, keep func(*task.Run, string)) error {
	if text = strings.TrimSpace(text); text == "" {
		return ext.Errorf(ext.Invalid, "give some text")
	}
	if err := ext.CheckText("the text", text); err != nil {
		return err
	}
	return m.Edit(ctx, operation, func(e *Edit) error {
		t := e.WorkedOnBy(e.caller.Session)
		if t == nil || t.State != ext.TaskRunning {
			return ext.Errorf(ext.Conflict, "this conversation is running no task; say it in your answer instead")
		}
		e.Amend(t.ID, func(t *task.Task) { keep(&t.Run, text) })
		return nil
	})
}

// File files a problem that an agent has found, as a draft in Incoming.
func (m *Manager) File(ctx context.Context, text string) (view ext.Task, err error) {
	var filed *task.Task
	err = m.Edit(ctx, "task/file", func(e *Edit) (err error) {
		incoming := 0
		for _, t := range e.Tasks {
			if t.Prompt == strings.TrimSpace(text) && !t.Closed() {
				filed = t
				return nil
			}
			if t.Unseen {
				incoming++
			}
		}
		if incoming >= maxIncoming {
			return ext.Errorf(ext.Conflict, "Incoming is full (%d drafts); mention the problem in your summary instead", maxIncoming)
		}
		by := cmp.Or(e.WorkedOnBy(e.caller.Session), &task.Task{ID: e.caller.Actor()}).ID
		if filed, err = e.Add(ext.NewTask{Prompt: text}); err == nil {
			e.Amend(filed.ID, func(t *task.Task) { t.Unseen, t.FiledBy = true, by })
		}
		return err
	})
	if err != nil {
		return view, err
	}
	return m.look().task(filed.ID), nil
}
