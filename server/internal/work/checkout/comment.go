package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
)

type comment struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Round int    `json:"round"`
	Hunk  string `json:"hunk,omitzero"`
	Path  name   `json:"path,omitzero"`
	Line  int    `json:"line,omitzero"`
	// Code is what the comment is about, as it was then.
	Code string `json:"code,omitzero"`
	// Sent is the turn that is to answer it.
	Sent  *ext.Accepted `json:"sent,omitzero"`
	Reply string        `json:"reply,omitzero"`
}

// quoteLimit bounds any one piece of code in a prompt. The agent can read the rest in the files.
const quoteLimit = 16 << 10

func quote(code string) string {
	if len(code) > quoteLimit {
		return strings.ToValidUTF8(code[:quoteLimit], "") + "\n[...]"
	}
	return code
}

// Comment adds feedback for the agent, or rewrites a comment that has not been sent.
func (m *Manager) Comment(ctx context.Context, request ext.NewComment) (shown ext.Comment, err error) {
	if strings.TrimSpace(request.Text) == "" {
		return shown, ext.Errorf(ext.Invalid, "the comment is empty")
	}
	err = m.withChange(ctx, request.ID, func(c *change) error {
		draft := c.draft()
		at, err := len(c.Comments), error(nil)
		if request.Comment == "" {
			err = draft.addComment(request)
		} else if at, err = c.unsentAt(request.Comment); err == nil {
			draft.Comments[at].Text = request.Text
		}
		if err = cmp.Or(err, draft.checkUnsent()); err != nil {
			return err
		}
		shown = draft.comments()[at]
		return m.save(ctx, "review/comment", draft)
	})
	return shown, err
}

// Uncomment deletes a comment that has not been sent.
func (m *Manager) Uncomment(ctx context.Context, ref ext.CommentRef) error {
	return m.withStale(ctx, ref.ID, func(c *change) error {
		at, err := c.unsentAt(ref.Comment)
		if err != nil {
			return err
		}
		draft := c.draft()
		draft.Comments = slices.Delete(draft.Comments, at, at+1)
		return m.save(ctx, "review/uncomment", draft)
	})
}

func (c *change) addComment(request ext.NewComment) error {
	if len(c.files) == 0 {
		return nothingToReview(c)
	}
	c.LastComment++
	note := comment{ID: "C" + strconv.Itoa(c.LastComment), Text: request.Text, Round: max(c.Hunks.Round, 1)}
	var err error
	if request.Hunk != "" {
		err = c.anchorToHunk(&note, request.Hunk)
	} else if request.Path != "" {
		err = c.anchorToLines(&note, request)
	}
	c.Comments = append(c.Comments, note)
	return err
}

// checkUnsent leaves room in a prompt for the code that the comments are about.
func (c *change) checkUnsent() error {
	var all strings.Builder
	for _, note := range c.unsent() {
		all.WriteString(note.Text)
	}
	return ext.CheckText("the comment, with those not yet sent,", all.String())
}

func (c *change) anchorToHunk(note *comment, id string) error {
	marks, err := c.choose(ext.Judgement{Hunks: []string{id}})
	if err != nil {
		return err
	}
	for _, f := range c.files {
		if at := slices.Index(f.Marks(), marks[0]); at >= 0 {
			hunk := c.view(f).Hunks[at]
			note.Hunk, note.Path, note.Line, note.Code = hunk.ID, f.Path, hunk.Current.Start, quote(hunk.Patch)
		}
	}
	return nil
}

func (c *change) anchorToLines(note *comment, request ext.NewComment) error {
	f, err := c.file(request.Path)
	if err != nil {
		return err
	}
	content, err := c.side(f, request.Side)
	if note.Path = f.Path; err != nil || request.Line == 0 {
		return err
	}
	// An editor shows one more line after the last line end.
	lines := strings.SplitAfter(content.Data, "\n")
	last := max(request.Line, request.EndLine)
	if request.Line < 1 || last > len(lines) {
		return ext.Errorf(ext.Invalid, "%s has no line %d", request.Path, last)
	}
	note.Line, note.Code = request.Line, quote(strings.Join(lines[request.Line-1:last], ""))
	return nil
}

func (c *change) unsentAt(id string) (int, error) {
	at := slices.IndexFunc(c.Comments, func(note comment) bool { return strings.EqualFold(note.ID, id) })
	if at < 0 {
		return at, ext.Errorf(ext.NotFound, "%s has no comment %s", c.ID, id)
	}
	if c.Comments[at].Sent != nil {
		return at, ext.Errorf(ext.Conflict, "%s has gone to the agent already; add another comment", id)
	}
	return at, nil
}

func (c *change) unsent() []comment {
	return slices.DeleteFunc(slices.Clone(c.Comments), func(note comment) bool { return note.Sent != nil })
}

func (c *change) comments() (shown []ext.Comment) {
	for _, note := range c.Comments {
		view := ext.Comment{ID: note.ID, Text: note.Text, Hunk: note.Hunk, Path: string(note.Path), Line: note.Line, Round: note.Round, Sent: note.Sent != nil, Reply: note.Reply}
		if f := c.files[view.Path]; f != nil && note.Line > 0 {
			view.Line = f.Find(review.HunkNumber(note.Hunk), note.Code, note.Line)
		}
		if !view.Sent {
			view.Actions = []ext.ReviewAction{ext.MayEdit}
		}
		shown = append(shown, view)
	}
	return shown
}

// send gives the unsent comments to the agent. The lock is held, so the turn cannot end before they are marked as its.
func (m *Manager) send(ctx context.Context, draft *change) (ext.Finished, error) {
	var rejected strings.Builder
	for _, f := range draft.shown() {
		for _, hunk := range draft.view(f).Hunks {
			if hunk.Verdict == ext.VerdictRejected {
				fmt.Fprintf(&rejected, "%s:\n%s", f.Path, hunk.Patch)
			}
		}
	}
	unsent := draft.unsent()
	text := prompt.Render("review-feedback", map[string]any{"AdHoc": draft.AdHoc, "Comments": unsent, "Rejected": quote(rejected.String())})
	summary := "Review comments:"
	for _, note := range unsent {
		place := strings.TrimPrefix(strings.TrimSuffix(fmt.Sprintf("%s:%d", note.Path, note.Line), ":0")+": ", ": ")
		summary += "\n" + place + note.Text
	}
	turn, err := m.Sessions.Send(ctx, Feedback{Review: draft.ID, Session: draft.Session, Dir: draft.Dir, Prompt: text, Summary: summary})
	if err != nil {
		return ext.Finished{}, errors.Join(fmt.Errorf("the comments are kept, but could not be sent: %w", err), m.save(ctx, "review/comment", draft))
	}
	for i := range draft.Comments {
		draft.Comments[i].Sent = cmp.Or(draft.Comments[i].Sent, &turn)
	}
	// A terminal session's comments go to another, but its review stays its own.
	if draft.AdHoc {
		draft.Session, draft.Hunks.Round = turn.Session, draft.Hunks.Round+1
	} else if draft.Desk != nil {
		draft.Desk.Held = true
	}
	said := fmt.Sprintf("Sent %s to %s. Nothing was committed.", count(len(unsent), "comment"), cmp.Or(turn.Session, draft.ID))
	return ext.Finished{Outcome: ext.FinishSent, Text: said, Sent: &turn}, m.save(ctx, "review/send", draft)
}

// awaits reports whether a turn answers the comment. A later one than it was sent with does, if that was cut short.
func (note comment) awaits(session string, turn int) bool {
	return note.Sent != nil && note.Sent.Session == session && note.Sent.Turn <= turn && note.Reply == ""
}

// takeReplies gives the comments that a turn answered their replies.
func (m *Manager) takeReplies(ctx context.Context, turn ext.Accepted, lastMessage string) (err error) {
	awaits := func(note comment) bool { return note.awaits(turn.Session, turn.Turn) }
	defer m.lock()()
	for id, c := range m.changes {
		if c.Desk != nil || !slices.ContainsFunc(c.Comments, awaits) {
			continue
		}
		if c, err = m.find(ctx, id); err != nil {
			return err
		}
		draft := c.draft()
		draft.reply(lastMessage, awaits)
		if err := m.save(ctx, "review/replies", draft); err != nil {
			return err
		}
	}
	return nil
}

// reply finds each waiting comment's reply in a message. An agent that does not name a comment has answered it with the whole.
func (c *change) reply(message string, waits func(comment) bool) {
	_, replies := review.Replies(message)
	for i, note := range c.Comments {
		if waits(note) {
			c.Comments[i].Reply = cmp.Or(replies[note.ID], strings.TrimSpace(message))
		}
	}
}
