// Package question holds what waits on the user, and hands each answer to whoever asked.
package question

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// Board is the open questions of a repository.
type Board struct {
	store  *store.Store
	events ext.Publisher

	mu   sync.Mutex
	open []*pending
	// standing are the questions of tasks, which are stored with those and answered there.
	standing []ext.Question
}

type pending struct {
	ext.Question
	answer chan ext.Answer
	accept func(context.Context, ext.Answer) error
}

// records exist so that the operation log shows each question, and who answered it how.
var records = store.Table[record]("question")

type record struct {
	Kind    ext.QuestionKind `json:"kind"`
	Session string           `json:"session"`
	Text    string           `json:"text"`
	Reply   ext.Reply        `json:"reply"`
}

// NewBoard returns an empty board.
func NewBoard(db *store.Store, events ext.Publisher) *Board { return &Board{store: db, events: events} }

// Ask waits for the user's answer. A person is never timed out: only the end of ctx withdraws the question.
func (b *Board) Ask(ctx context.Context, q ext.Question) (ext.Answer, error) {
	return b.AskAnd(ctx, q, func(context.Context, ext.Answer) error { return nil })
}

// AskAnd is Ask, with accept run on an answer before it is acknowledged. If that fails, the question stays open.
func (b *Board) AskAnd(ctx context.Context, q ext.Question, accept func(context.Context, ext.Answer) error) (ext.Answer, error) {
	err := b.store.Update(ctx, "ask", func(tx *store.Tx) (err error) {
		q.ID, err = tx.NextID("Q")
		return err
	})
	if err != nil {
		return ext.Answer{}, err
	}
	p := &pending{Question: q, answer: make(chan ext.Answer, 1), accept: accept}
	b.mu.Lock()
	b.open = append(b.open, p)
	b.changed(p)
	b.mu.Unlock()

	select {
	case answer := <-p.answer:
		return answer, nil
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.remove(p)
		return ext.Answer{}, context.Cause(ctx)
	}
}

// Answer settles a question.
func (b *Board) Answer(ctx context.Context, answer ext.Answer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.IndexFunc(b.open, func(p *pending) bool { return strings.EqualFold(p.ID, answer.ID) })
	if at < 0 {
		return ext.Errorf(ext.NotFound, "there is no open question %s; it may have been answered elsewhere. `lanehand questions` lists those that wait", answer.ID)
	}
	p := b.open[at]
	answer, err := Fit(p.Question, answer)
	if err != nil {
		return err
	}
	if err := p.accept(ctx, answer); err != nil {
		return err
	}
	err = b.store.Update(ctx, "answer", func(tx *store.Tx) error {
		if err := records.Put(tx, p.ID, record{p.Kind, p.Session, p.Text, answer.Reply}); err != nil {
			return err
		}
		return records.Delete(tx, p.ID)
	})
	if err != nil {
		return err
	}
	b.remove(p)
	p.answer <- answer
	return nil
}

// Fit returns an answer as the question takes it, or says what it does take.
func Fit(q ext.Question, answer ext.Answer) (ext.Answer, error) {
	var replies []string
	for _, option := range q.Options {
		replies = append(replies, string(option.Reply))
	}
	if answer.Reply == ext.ReplyText && !slices.Contains(replies, string(ext.ReplyText)) {
		answer.Reply = ext.ReplyDeny
	}
	switch {
	case !slices.Contains(replies, string(answer.Reply)):
		return answer, ext.Errorf(ext.Invalid, "%s cannot be answered with %q; it takes: %s", q.ID, answer.Reply, strings.Join(replies, ", "))
	case answer.Reply == ext.ReplyText && strings.TrimSpace(answer.Text) == "":
		return answer, ext.Errorf(ext.Invalid, "the answer to %s is empty", q.ID)
	case answer.Input != "" && !q.Editable:
		return answer, ext.Errorf(ext.Invalid, "%s has no arguments that can be changed", q.ID)
	}
	return answer, ext.CheckText("the answer", answer.Text)
}

// SetStanding replaces the questions that tasks wait with.
func (b *Board) SetStanding(questions []ext.Question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !reflect.DeepEqual(questions, b.standing) {
		b.standing = questions
		b.publish()
	}
}

// List returns the open questions, oldest first.
func (b *Board) List() []ext.Question {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.list()
}

// Blocking returns the questions that a task's running agent waits on.
func (b *Board) Blocking(task string) (questions []ext.Question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.open {
		if p.Task == task {
			questions = append(questions, p.Question)
		}
	}
	return questions
}

func (b *Board) list() (all []ext.Question) {
	for _, p := range b.open {
		all = append(all, p.Question)
	}
	all = append(all, b.standing...)
	slices.SortFunc(all, func(x, y ext.Question) int { return cmp.Or(len(x.ID)-len(y.ID), strings.Compare(x.ID, y.ID)) })
	return all
}

func (b *Board) remove(p *pending) {
	b.open = slices.DeleteFunc(b.open, func(other *pending) bool { return other == p })
	b.changed(p)
}

func (b *Board) changed(p *pending) {
	if b.publish(); p.Task != "" {
		ext.BoardChanged.Publish(b.events, ext.None{})
	}
}

func (b *Board) publish() { ext.QuestionsChanged.Publish(b.events, ext.Questions{Questions: b.list()}) }
