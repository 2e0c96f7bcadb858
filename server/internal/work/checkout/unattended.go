package checkout

import (
	"context"

	ext "lanehand/protocol-ext"
)

// commitAfterTurn commits a finished turn's work, where the mode says so. Whatever stops that leaves it for review.
func (m *Manager) commitAfterTurn(ctx context.Context, t *Turn) {
	if mode, _ := m.CommitMode(ctx, ext.CallerOf(ctx).Dir); mode != afterTask || t.site.Private || t.Watched || m.Status(t.Session, t.Root).Files == 0 {
		return
	}
	done, err := m.commitSession(ctx, ext.Finish{ID: t.Session})
	if err != nil {
		done.Text = err.Error()
	}
	notice := ext.Notice{Level: ext.LevelInfo, Text: done.Text}
	if err != nil || len(done.Next) > 0 {
		notice = ext.Notice{Level: ext.LevelWarning, Text: t.Session + " waits for review. " + done.Text}
	}
	ext.Notified.Publish(m.Events, notice)
}

// commitSession commits a session's changes without the user.
func (m *Manager) commitSession(ctx context.Context, request ext.Finish) (ext.Finished, error) {
	var ready *change
	err := m.withChange(ctx, request.ID, func(c *change) error {
		if ready = c; len(c.unsent()) > 0 {
			return ext.Errorf(ext.Conflict, "the user is commenting on these changes, so nothing was committed")
		}
		if len(c.files) == 0 {
			return ext.Errorf(ext.NotFound, "%s has no changes of its own to commit", c.ID)
		}
		return nil
	})
	if err != nil {
		return ext.Finished{}, err
	}
	request.Unreviewed = true
	return m.commitChange(ctx, ready, request, generated)
}
