package app

import (
	"context"

	ext "lanehand/protocol-ext"
)

func (a *App) routeDrafts() {
	ext.Handle(a.router, ext.DraftGet, func(_ context.Context, ref ext.SessionRef) (ext.Draft, error) {
		owner, err := a.ownerOfDraft(ref.Session)
		if err != nil {
			return ext.Draft{}, err
		}
		return a.sessions.Drafts.Get(owner)
	})
	ext.Handle(a.router, ext.DraftSet, func(_ context.Context, draft ext.Draft) (_ ext.Draft, err error) {
		if draft.Session, err = a.ownerOfDraft(draft.Session); err != nil {
			return draft, err
		}
		return a.sessions.Drafts.Set(draft)
	})
	ext.Handle(a.router, ext.DraftAdd, withoutResult(func(_ context.Context, more ext.Draft) error {
		owner, err := a.ownerOfDraft(more.Session)
		if err != nil {
			return err
		}
		return a.sessions.Drafts.Return(owner, more)
	}))
}

// ownerOfDraft returns the id of a session, or "" for none.
func (a *App) ownerOfDraft(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	s, err := a.sessions.Get(name)
	if err != nil {
		return "", err
	}
	return s.ID(), nil
}
