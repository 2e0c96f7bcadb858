package change

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/anchor"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/reviews"
)

// Comment adds feedback for the agent, or rewrites a comment that has not been sent.
func (m *Manager) Comment(ctx context.Context, ref Ref, request ext.NewComment) (shown ext.Comment, err error) {
	if strings.TrimSpace(request.Text) == "" {
		return shown, ext.Errorf(ext.Invalid, "the comment is empty")
	}
	err = m.withChange(ctx, ref, func(c *change) error {
		if err := m.commentable(c); err != nil {
			return err
		}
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

// commentable allows comments while the agent works, as they wait for the next round.
func (m *Manager) commentable(c *change) error {
	if t := m.Board.Now().Task(c.ID); t != nil && t.Closed() {
		return noOffer(t)
	}
	return m.underway(c.ref())
}

// Uncomment deletes a comment that has not been sent.
func (m *Manager) Uncomment(ctx context.Context, ref Ref, comment string) error {
	return m.withStale(ctx, ref, func(c *change) error {
		at, err := c.unsentAt(comment)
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
	note := reviews.Comment{ID: "C" + strconv.Itoa(c.LastComment), Text: request.Text, Round: max(c.Hunks.Round, 1)}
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

func (c *change) anchorToHunk(note *reviews.Comment, id string) error {
	marks, err := c.choose(ext.Judgement{Hunks: []string{id}})
	if err != nil {
		return err
	}
	for _, f := range c.files {
		if at := slices.Index(f.Marks(), marks[0]); at >= 0 {
			hunk := c.view(f).Hunks[at]
			note.Hunk, note.Code = hunk.ID, f.quotable(hunk.Patch)
			note.Path, note.Line = f.Path, hunk.Current.Start
			note.Around = anchor.Around(f.Current().Data, note.Line)
		}
	}
	return nil
}

func (c *change) anchorToLines(note *reviews.Comment, request ext.NewComment) error {
	f, err := c.file(request.Path)
	if err != nil {
		return err
	}
	content, err := c.side(f, request.Side)
	note.Path = f.Path
	if err != nil || request.Line == 0 {
		return err
	}
	// An editor shows one more line after the last line end.
	lines := strings.SplitAfter(content.Data, "\n")
	last := max(request.Line, request.EndLine)
	if request.Line < 1 || last > len(lines) {
		return ext.Errorf(ext.Invalid, "%s has no line %d", request.Path, last)
	}
	note.Line, note.Code = request.Line, f.quotable(strings.Join(lines[request.Line-1:last], ""))
	note.Around = anchor.Around(content.Data, request.Line)
	return nil
}

func (c *change) unsentAt(id string) (int, error) {
	at := slices.IndexFunc(c.Comments, func(note reviews.Comment) bool { return strings.EqualFold(note.ID, id) })
	if at < 0 {
		return at, ext.Errorf(ext.NotFound, "%s has no comment %s", c.ID, id)
	}
	if by := c.Comments[at].By; by != "" {
		return at, ext.Errorf(ext.Conflict, "%s is a finding of %s; add a comment of your own", id, by)
	}
	if c.Comments[at].Sent != nil {
		return at, ext.Errorf(ext.Conflict, "%s has gone to the agent already; add another comment", id)
	}
	return at, nil
}

func (c *change) unsent() []reviews.Comment {
	return slices.DeleteFunc(slices.Clone(c.Comments), func(note reviews.Comment) bool { return note.Sent != nil || note.By != "" })
}

// lineOf is where a comment is now, in the file on disk.
func (c *change) lineOf(note reviews.Comment) int {
	f := c.files[string(note.Path)]
	if f == nil || note.Line == 0 {
		return note.Line
	}
	if line := f.LineOf(review.HunkNumber(note.Hunk)); line > 0 {
		return line
	}
	around := note.Around
	// Schema version 1 kept only the code, which for a hunk is a patch.
	if around == nil && note.Hunk == "" {
		around = anchor.Around(note.Code, 1)
	}
	return anchor.Find(f.Current().Data, around, note.Line)
}

func (c *change) comments() (shown []ext.Comment) {
	for _, note := range c.Comments {
		view := ext.Comment{
			ID: note.ID, Text: note.Text, Hunk: note.Hunk, Path: string(note.Path), Line: c.lineOf(note),
			Round: note.Round, Sent: note.Sent != nil, By: note.By, Reply: note.Reply,
		}
		if !view.Sent && note.By == "" {
			view.Actions = []ext.ReviewAction{ext.MayEdit}
		}
		shown = append(shown, view)
	}
	return shown
}
