package session

import (
	"context"
	"errors"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/store"
)

// A rewind drops nothing. It copies the start of the conversation into a closed session, and the two then exchange
// their conversations. Undoing it, and redoing it, is that exchange again.

// Freeze keeps prompts out until Thaw or Exchange, if the session allows an action now.
func (s *Session) Freeze(ctx context.Context, action ext.SessionAction) error {
	return s.act(ctx, action, func(r *record) { r.Frozen = true })
}

// Thaw ends Freeze.
func (s *Session) Thaw(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A start thaws whatever the disk still has as frozen.
	s.record.Frozen = false
	return s.save(ctx, "session/thaw", func(*record) {})
}

// Frozen lists the sessions that are. At a start, they are those that a crash has left so.
func (m *Manager) Frozen() (frozen []*Session) {
	for _, s := range m.all() {
		s.mu.Lock()
		if s.record.Frozen {
			frozen = append(frozen, s)
		}
		s.mu.Unlock()
	}
	return frozen
}

// PlanRewind returns the exchange that goes back to a cut.
func (s *Session) PlanRewind(ctx context.Context, cut Cut) (*journal.Exchange, error) {
	with, err := s.m.NextID(ctx)
	return &journal.Exchange{Session: s.id, Epoch: s.View().Epoch, With: with, Turn: cut.Later[0], Turns: cut.left.Turns}, err
}

// PlanReturn returns the exchange that undoes an earlier one.
func (s *Session) PlanReturn(earlier journal.Exchange) (*journal.Exchange, error) {
	other, err := s.m.Get(earlier.With)
	if err != nil {
		return nil, err
	}
	if turns := s.NextTurn().Turn - 1; turns != earlier.Turns {
		return nil, ext.Errorf(ext.Conflict, "%s has gone on since; `lanehand session rewind %[1]s --turn %d` takes that back first", s.id, earlier.Turns+1)
	}
	if other.View().State != ext.SessionClosed {
		return nil, ext.Errorf(ext.Conflict, "%s, which holds the other turns, has been reopened; close it first", other.id)
	}
	return &journal.Exchange{Session: s.id, Epoch: s.View().Epoch, With: other.id, Turns: other.NextTurn().Turn - 1}, nil
}

// Exchange does a session's part of a step that has been taken, and thaws the session. It can be repeated after a crash.
func (s *Session) Exchange(ctx context.Context, x journal.Exchange) error {
	ctx = context.WithoutCancel(ctx)
	other, missing := s.m.Get(x.With)
	if missing != nil {
		cut, err := s.Cut(x.Turn)
		if err != nil {
			return err
		}
		r := cut.left
		r.Closed, r.Title = true, oneLine("Rewound: "+r.Title)
		if err := s.returnPrompt(cut); err != nil {
			return err
		}
		if other, err = s.copyAs(ctx, x.With, cut, r); err != nil {
			return err
		}
	}
	s.flush()
	// Only here are two sessions' locks held, and the other is closed.
	s.mu.Lock()
	defer s.mu.Unlock()
	other.mu.Lock()
	defer other.mu.Unlock()
	if err := s.handBack(ctx, s.record.Waiting); err != nil {
		return err
	}
	mine, theirs := s.record.with(other.record), other.record.with(s.record)
	err := s.m.Store.Update(ctx, "session/exchange", func(tx *store.Tx) error {
		return errors.Join(tx.SwapEntries(s.id, other.id), records.Put(tx, s.id, mine), records.Put(tx, other.id, theirs))
	})
	if err != nil {
		return err
	}
	s.become(mine)
	other.become(theirs)
	return nil
}

// with returns a record that has another's conversation. What has been spent stays spent.
func (r record) with(other record) record {
	spent := r.Usage.Since(ext.Usage{})
	r.conversation, r.offers = other.conversation, other.offers
	r.Agent, r.AgentName, r.Model = other.Agent, other.AgentName, other.Model
	r.Turns, r.Active = other.Turns, other.Active
	r.Usage, r.Frozen = spent, false
	r.Updated = max(time.Now().UnixMilli(), r.Updated+1)
	r.Epoch++
	return r
}

// become takes a stored record that has another conversation. The caller holds the lock.
func (s *Session) become(r record) {
	s.record, s.writer, s.results = r, nil, nil
	s.dropLink()
	s.publish()
}
