package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/queue"
)

// One call of the agent is bounded in time, and in what it may propose.
const (
	callLimit    = 15 * time.Minute
	maxProposals = 200
	maxAttempts  = 20
)

// job is a piece of judgement to get from the agent.
type job struct {
	Doing  string `json:"doing"`
	Prompt string `json:"prompt"`
	// May lists what it may propose, and About the tasks that it may propose that for. With none, it is any of the Manager's.
	May   []string `json:"may"`
	About []string `json:"about,omitzero"`
	// Goal gets the tasks that it adds, which are ready from Origin if that is set.
	Goal   string      `json:"goal,omitzero"`
	Origin task.Origin `json:"origin,omitzero"`
}

// call is a job under way. It belongs to the Manager's lock.
type call struct {
	job
	proposals []ext.Proposal
	attempts  int
	question  string
	giveUp    context.CancelCauseFunc
}

// consult runs a job in a fresh context, and returns the tasks that it changed. The caller holds the calling token.
func (m *Manager) consult(ctx context.Context, j job) (changed []string, err error) {
	loaded, err := m.settings(ctx)
	if err != nil {
		return nil, err
	}
	s, err := m.Sessions.ForManager(ctx, ext.NewSession{Agent: loaded.Manager.Agent, Model: loaded.Manager.Model, Title: "Manager: " + j.Doing})
	if err != nil {
		return nil, err
	}
	m.say(j.Doing)
	defer m.say("")
	defer func() { err = errors.Join(err, s.EndTask(context.WithoutCancel(ctx))) }()
	finish, _, err := m.begin(ctx, s, j, session.Request{Text: j.Prompt})
	if err != nil {
		return nil, err
	}
	return finish()
}

// begin sends a prompt. finish waits for the turn, and makes the changes that it proposed only if it has ended well.
func (m *Manager) begin(ctx context.Context, s *session.Session, j job, request session.Request) (finish func() ([]string, error), turn ext.Accepted, err error) {
	limited, giveUp := context.WithCancelCause(ctx)
	c := &call{job: j, giveUp: giveUp}
	forget := func() {
		giveUp(nil)
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.calls, s.ID())
	}
	m.mu.Lock()
	busy := m.calls[s.ID()] != nil
	if !busy {
		m.calls[s.ID()] = c
	}
	m.mu.Unlock()
	if busy {
		giveUp(nil)
		return nil, turn, ext.Errorf(ext.Conflict, "the Manager is still answering; wait for that")
	}
	before := s.View().Usage
	if turn, err = s.Send(ctx, request); err != nil {
		forget()
		return nil, turn, err
	}
	return func() ([]string, error) {
		defer time.AfterFunc(callLimit, func() { giveUp(fmt.Errorf("it took over %s", callLimit)) }).Stop()
		result, err := s.Wait(limited, turn.Turn)
		if err != nil {
			_, _ = s.Cancel(context.WithoutCancel(ctx))
			_, _ = s.Wait(m.ctx, turn.Turn)
		} else if result.Outcome != ext.TurnDone {
			err = fmt.Errorf("its turn ended as %s. %s", result.Outcome, result.Error)
		}
		forget()
		used := s.View().Usage.Since(before)
		err = errors.Join(err, m.save(ctx, func(s *state) { s.Usage, s.Calls = s.Usage.Plus(used), s.Calls+1 }))
		if err != nil {
			return nil, fmt.Errorf("the Manager's agent changed nothing: %w", err)
		}
		return m.conclude(ctx, c)
	}, turn, nil
}

func (m *Manager) conclude(ctx context.Context, c *call) (changed []string, err error) {
	if len(c.proposals) > 0 {
		err = m.tasks.Edit(ctx, "manager/agent", func(e *queue.Edit) (err error) {
			changed, err = c.apply(e, c.proposals)
			return err
		})
	}
	if err != nil || c.question == "" {
		return changed, err
	}
	question := asking{Text: c.question, Job: c.job}
	if err = m.save(ctx, func(s *state) { s.Asking = append(slices.Clone(s.Asking), question) }); err == nil {
		m.work.Go(func() { m.await(question) })
	}
	return changed, err
}

func (m *Manager) say(doing string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.doing = doing
	ext.BoardChanged.Publish(m.Events, ext.None{})
}

// during runs work under the lock on the call that the calling agent is in.
func (m *Manager) during(ctx context.Context, work func(*call) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.calls[ext.CallerOf(ctx).Session]
	if c == nil {
		return ext.Errorf(ext.Forbidden, "only the Manager's agent can do this, while it is being asked")
	}
	if c.attempts++; c.attempts > maxAttempts {
		err := ext.Errorf(ext.Forbidden, "it used its tools to propose or ask more than %d times", maxAttempts)
		c.giveUp(err)
		return err
	}
	return work(c)
}

var errTrial = errors.New("only a trial")

// Propose tries changes out on the board, together with those proposed before, and keeps them for the end of the turn.
func (m *Manager) Propose(ctx context.Context, proposals ext.Proposals) error {
	var trial call
	err := m.during(ctx, func(c *call) error {
		trial = *c
		return nil
	})
	if err != nil {
		return err
	}
	all := slices.Concat(trial.proposals, proposals.Changes)
	if len(all) > maxProposals {
		return ext.Errorf(ext.Invalid, "at most %d changes can be proposed", maxProposals)
	}
	err = m.tasks.Edit(ctx, "manager/trial", func(e *queue.Edit) error {
		if _, err := trial.apply(e, all); err != nil {
			return err
		}
		return errTrial
	})
	if !errors.Is(err, errTrial) {
		return fmt.Errorf("none of these was taken: %w", err)
	}
	return m.during(ctx, func(c *call) error {
		c.proposals, c.attempts = slices.Concat(c.proposals, proposals.Changes), c.attempts-1
		return nil
	})
}

// Ask keeps the agent's own question for the end of its turn.
func (m *Manager) Ask(ctx context.Context, note ext.AgentNote) error {
	return m.during(ctx, func(c *call) error {
		if c.question = strings.TrimSpace(note.Text); c.question == "" || len(c.question) > 4<<10 {
			c.question = ""
			return ext.Errorf(ext.Invalid, "give a question of at most 4 KiB")
		}
		return nil
	})
}

// asking is a question of the Manager's own, with the job that waits for the answer.
type asking struct {
	Text string `json:"text"`
	Job  job    `json:"job"`
}

// await does the job again once the user has answered.
func (m *Manager) await(question asking) {
	answer, err := m.Questions.Ask(m.ctx, ext.Question{
		Kind: ext.AskQuestion, Text: "The Manager asks: " + question.Text,
		Options: []ext.Option{{Reply: ext.ReplyText, Label: "Answer"}, {Reply: ext.ReplyDeny, Label: "Drop It"}},
	})
	if err != nil {
		return
	}
	ctx := m.asDaemon()
	err = m.save(ctx, func(s *state) {
		s.Asking = slices.DeleteFunc(slices.Clone(s.Asking), func(other asking) bool { return other.Text == question.Text })
	})
	if err == nil && answer.Reply == ext.ReplyText {
		question.Job.Prompt += "\n\n" + prompt.Render("task-answer", map[string]string{"Question": question.Text, "Answer": answer.Text})
		_, err = m.inTurn(ctx, question.Job)
	}
	if err != nil && m.ctx.Err() == nil {
		m.notify("%v", err)
	}
}

// inTurn runs a job once the agent is free.
func (m *Manager) inTurn(ctx context.Context, j job) ([]string, error) {
	select {
	case m.calling <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer m.Wake()
	defer func() { <-m.calling }()
	return m.consult(ctx, j)
}
