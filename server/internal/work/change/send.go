package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/reviews"
)

// send gives the unsent comments to the agent, with feedback as one more. The caller holds the checkout's lock, so
// the turn cannot end before they are marked as its.
func (m *Manager) send(ctx context.Context, c *change, feedback string) (ext.Finished, error) {
	draft := c.draft()
	if strings.TrimSpace(feedback) != "" {
		if err := cmp.Or(draft.addComment(ext.NewComment{Text: feedback}), draft.checkUnsent()); err != nil {
			return ext.Finished{}, err
		}
	}
	deliver, tasks := m.sendToSession, m.Board.Now()
	if t := cmp.Or(tasks.Task(c.ID), tasks.WorkedOnBy(c.Session)); t != nil {
		deliver = func(ctx context.Context, draft *change) (ext.Accepted, error) { return m.sendToTask(ctx, draft, t) }
	}
	turn, err := deliver(ctx, draft.draft())
	if err != nil && turn.Session == "" {
		err = fmt.Errorf("the comments are kept, but could not be sent: %w", err)
		return ext.Finished{}, errors.Join(err, m.save(ctx, "review/comment", draft))
	}
	said := fmt.Sprintf("Sent %s to %s. Nothing was committed.", prompt.Count(len(draft.unsent()), "comment"), turn.Session)
	return ext.Finished{Outcome: ext.FinishSent, Text: said, Sent: &turn}, err
}

// sendToTask stores the task's message and the comments' marks together.
func (m *Manager) sendToTask(ctx context.Context, draft *change, t *task.Task) (ext.Accepted, error) {
	s, err := m.Sessions.Get(t.Run.Session)
	if err != nil {
		return ext.Accepted{}, err
	}
	turn, message := s.NextTurn(), task.Command{Action: ext.DoMessage, Text: draft.feedback().Text}
	draft.markSent(turn)
	err = m.Board.Edit(ctx, "review/send", func(e *board.Edit) error {
		return cmp.Or(e.Apply(t.ID, message), m.write(e.Tx, draft))
	})
	if err != nil {
		return ext.Accepted{}, err
	}
	m.adopt(draft)
	return turn, nil
}

func (m *Manager) sendToSession(ctx context.Context, draft *change) (ext.Accepted, error) {
	s, err := m.Sessions.Get(draft.Session)
	// A terminal session takes no prompts from us, so a conversation beside it gets them.
	if draft.Session == "" || err == nil && s.View().Kind == ext.KindTerminal {
		s, err = m.Sessions.New(ctx, ext.NewSession{Dir: draft.Dir, Title: "Review comments"})
	}
	if err == nil && s.View().State == ext.SessionClosed {
		err = s.Reopen(ctx)
	}
	if err != nil {
		return ext.Accepted{}, err
	}
	turn, err := s.Send(ctx, draft.feedback())
	if err != nil {
		return ext.Accepted{}, err
	}
	draft.markSent(turn)
	return turn, m.save(ctx, "review/send", draft)
}

// feedback is the prompt with the unsent comments and the rejected hunks.
func (c *change) feedback() session.Request {
	var rejected strings.Builder
	for _, f := range c.shown() {
		for _, hunk := range c.view(f).Hunks {
			if hunk.Verdict == ext.VerdictRejected {
				fmt.Fprintf(&rejected, "%s:\n%s", f.Path, f.quotable(hunk.Patch))
			}
		}
	}
	summary, unsent := "Review comments:", c.unsent()
	for i, note := range unsent {
		unsent[i].Line = c.lineOf(note)
		place := strings.TrimSuffix(fmt.Sprintf("%s:%d", note.Path, unsent[i].Line), ":0")
		summary += "\n" + strings.TrimPrefix(place+": ", ": ") + note.Text
	}
	return session.Request{Summary: summary, Text: prompt.Render("review-feedback", map[string]any{
		"AdHoc": c.Source == reviews.Uncommitted, "Comments": unsent, "Rejected": prompt.Quote(rejected.String()),
	})}
}

func (c *change) markSent(turn ext.Accepted) {
	for i, note := range c.Comments {
		if note.Sent == nil && note.By == "" {
			c.Comments[i].Sent = &turn
		}
	}
	// A terminal session's comments go to another, but its review stays its own.
	if c.Source == reviews.Uncommitted {
		c.Session = turn.Session
		c.Hunks.Round++
	}
}

// answers reports whether the turn answers a comment. A later one than it was sent with does, if that was cut short.
func (r turnRecord) answers(note reviews.Comment) bool {
	return note.Sent != nil && note.Sent.Session == r.Session && note.Sent.Turn <= r.Number && note.Reply == ""
}

// TakeReplies gives the comments that a turn answered their replies. A task's come with its next offer.
func (m *Manager) TakeReplies(ctx context.Context, session string, turn int, lastMessage string) (err error) {
	answered := turnRecord{Session: session, Number: turn}.answers
	for _, c := range m.all() {
		if c.Source == reviews.Offer || !slices.ContainsFunc(c.Comments, answered) {
			continue
		}
		err = errors.Join(err, m.withStale(ctx, c.ref(), func(c *change) error {
			draft := c.draft()
			draft.reply(lastMessage, answered)
			return m.save(ctx, "review/replies", draft)
		}))
	}
	return err
}

// reply finds each waiting comment's reply in a message. An agent that does not name a comment has answered it with the whole.
func (c *change) reply(message string, waits func(reviews.Comment) bool) {
	_, replies := review.Replies(message)
	for i, note := range c.Comments {
		if waits(note) {
			c.Comments[i].Reply = cmp.Or(replies[note.ID], strings.TrimSpace(message))
		}
	}
}

// quotable is what a prompt may have of a file's lines. An ignored file is where secrets are kept.
func (f *file) quotable(lines string) string {
	if f.isIgnored() {
		return "(git ignores this file, so its lines are not quoted)\n"
	}
	return prompt.Quote(lines)
}
