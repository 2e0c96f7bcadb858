package queue

import (
	"cmp"
	"context"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

var (
	stopOption   = ext.Option{Reply: ext.ReplyDeny, Label: "Stop the Task", Word: "stop"}
	waiveOption  = ext.Option{Reply: ext.ReplyAllow, Label: "Take It to Review as It Is", Word: "review"}
	answerOption = ext.Option{Reply: ext.ReplyText, Label: "Tell the Agent"}

	options = map[ext.QuestionKind][]ext.Option{
		ext.AskQuestion: {{Reply: ext.ReplyText, Label: "Answer"}, stopOption},
		ext.AskTests:    {answerOption, waiveOption, stopOption},
		ext.AskResume:   {{Reply: ext.ReplyAllow, Label: "Resume", Word: "resume"}, answerOption, stopOption},
		ext.AskPlan: {
			{Reply: ext.ReplyAllow, Label: "Approve", Word: "approve"}, {Reply: ext.ReplyText, Label: "Ask for Changes"}, stopOption,
		},
		ext.AskConflict: {
			{Reply: ext.ReplyAllow, Label: "Send to the Agent", Word: "send"}, answerOption,
			{Reply: ext.ReplyDeny, Label: "Leave It in Review", Word: "leave"},
		},
	}
)

// Decision is the user's answer to a worker's question.
type Decision struct {
	ID       string `json:"id"`
	Task     string `json:"task"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Decisions are kept for the Manager, which may answer a later question by one.
var Decisions = store.Table[Decision]("taskDecision")

// ask has a task wait for the user.
func (e *Edit) ask(id string, kind ext.QuestionKind, text string) error {
	question, err := e.Tx.NextID("Q")
	return cmp.Or(err, e.Apply(id, task.Asked{ID: question, Kind: kind, Text: text}))
}

func questionsOf(board *task.Board) (questions []ext.Question) {
	for _, t := range board.Tasks {
		if t.State == ext.TaskWaiting {
			questions = append(questions, questionOf(t))
		}
	}
	return questions
}

func questionOf(t *task.Task) ext.Question {
	q := t.Run.Question
	asked := ext.Question{ID: q.ID, Kind: q.Kind, Text: q.Text, Task: t.ID, Session: t.Run.Session, Options: options[q.Kind]}
	switch {
	case q.Kind == ext.AskPlan:
		asked.Text += "\n\n" + t.Run.Plan
	case q.Kind == ext.AskQuestion && t.Run.Asked == "" && !t.Planning():
		asked.Options = []ext.Option{answerOption, waiveOption, stopOption}
	}
	return asked
}

// Answer settles a task's question. It is false if no task has a question with that id.
func (m *Manager) Answer(ctx context.Context, answer ext.Answer) (found bool, err error) {
	asks := func(t *task.Task) bool {
		return t.State == ext.TaskWaiting && strings.EqualFold(t.Run.Question.ID, answer.ID)
	}
	if !slices.ContainsFunc(m.Board.Now().Tasks, asks) {
		return false, nil
	}
	err = m.Edit(ctx, "task/answer", func(e *Edit) error {
		at := slices.IndexFunc(e.Tasks, asks)
		found = at >= 0
		if !found {
			return nil
		}
		return e.Answer(e.Tasks[at], answer)
	})
	return found, err
}

// Answer settles the question that a task waits for.
func (e *Edit) Answer(old *task.Task, answer ext.Answer) error {
	answer, err := question.Fit(questionOf(old), answer)
	if err != nil {
		return err
	}
	if e.caller.Role == ext.RoleUser && answer.Reply == ext.ReplyText && old.Run.Asked != "" {
		id, err := e.Tx.NextID("A")
		if err = cmp.Or(err, Decisions.Put(e.Tx, id, Decision{id, old.ID, old.Run.Asked, answer.Text})); err != nil {
			return err
		}
	}
	return e.Apply(old.ID, task.Answered(answer))
}
