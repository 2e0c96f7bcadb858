package ext

import "cmp"

var (
	// QuestionList lists everything that waits on the user, oldest first.
	QuestionList = method[None, []Question]("question/list")
	// QuestionAnswer answers a question.
	QuestionAnswer = method[Answer, None]("question/answer")

	// QuestionsChanged carries all open questions.
	QuestionsChanged = event[Questions]("questionsChanged")
)

// Questions holds all open questions, oldest first.
type Questions struct {
	Questions []Question `json:"questions"`
}

// Question is anything that waits on the user.
type Question struct {
	ID      string       `json:"id"`
	Kind    QuestionKind `json:"kind"`
	Text    string       `json:"text"`
	Session string       `json:"session,omitzero"`
	// Task is set when the question is a task's, or its session's.
	Task string `json:"task,omitzero"`
	// Tool is the call that needs permission.
	Tool *ToolCall `json:"tool,omitzero"`
	// Why says what made the question necessary, such as the part of a command that no rule allows.
	Why string `json:"why,omitzero"`
	// Editable is true when an answer may change the call's arguments.
	Editable bool `json:"editable,omitzero"`
	// Suggests is true when changed arguments cannot be run as they are: the agent gets a denial that proposes them.
	Suggests bool `json:"suggests,omitzero"`
	// Choices are answers that the agent offers. One is given as a `text` reply, by its name.
	Choices []Choice `json:"choices,omitzero"`
	// Options are the answers allowed, with their labels.
	Options []Option `json:"options"`
}

// Words lists what can be typed to answer the question.
func (q Question) Words() (words []string) {
	for _, option := range q.Options {
		words = append(words, option.Typed())
	}
	return words
}

// Typed is what stands for the option on the command line.
func (o Option) Typed() string {
	if o.Reply == ReplyText {
		return "TEXT"
	}
	return cmp.Or(o.Word, string(o.Reply))
}

// QuestionKind says what is asked.
type QuestionKind string

const (
	// AskPermission asks whether an agent may do something.
	AskPermission QuestionKind = "permission"
	// AskToProceed warns before work starts, and offers to cancel.
	AskToProceed QuestionKind = "proceed"
	// AskInput is an agent's question in the middle of its turn.
	AskInput QuestionKind = "input"
	// AskQuestion is what a task ended with, in place of a report.
	AskQuestion QuestionKind = "question"
	// AskPlan waits for a plan to be approved. `lanehand/task/document` edits it first.
	AskPlan QuestionKind = "plan"
	// AskTests says that a task's tests still fail.
	AskTests QuestionKind = "tests"
	// AskConflict says that a task's change no longer applies.
	AskConflict QuestionKind = "conflict"
	// AskResume says that a task was interrupted.
	AskResume QuestionKind = "resume"
)

// Option is one allowed answer.
type Option struct {
	Reply Reply  `json:"reply"`
	Label string `json:"label"`
	// Word names it on the command line, where that says more than its reply does.
	Word string `json:"word,omitzero"`
	// Rules are exactly what the answer would store.
	Rules []string `json:"rules,omitzero"`
}

// Reply is the kind of an answer.
type Reply string

const (
	// ReplyAllow allows this once.
	ReplyAllow Reply = "allow"
	// ReplyAlways allows, and remembers it for the session.
	ReplyAlways Reply = "always"
	// ReplyProject allows, and remembers it for the project.
	ReplyProject Reply = "project"
	// ReplyDeny refuses.
	ReplyDeny Reply = "deny"
	// ReplyText answers in the user's own words. Where that is no option, it is a denial with that reason.
	ReplyText Reply = "text"
)

// Answer settles a question.
type Answer struct {
	ID    string `json:"id"`
	Reply Reply  `json:"reply"`
	// Text goes to the agent, as the reason for a denial.
	Text string `json:"text,omitzero"`
	// Input replaces the call's arguments, as JSON.
	Input string `json:"input,omitzero"`
}
