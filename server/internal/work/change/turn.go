package change

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// Turn is a stretch of time in which a session's agent may change a checkout. It lies between two snapshots.
// Its record is changed under the checkout's lock, and Others under the manager's too.
type Turn struct {
	turnRecord
	m  *Manager
	at *checkout.Checkout
	// source is Terminal for the one long turn of a terminal session, which shares the checkout with all else there.
	source reviews.Source
	// capturing is held from a snapshot until what it shows has been taken in. It guards ended.
	capturing sync.Mutex
	ended     bool
	// resting is true for one that has ended while its agent lives on (rest.go). It belongs to the manager's lock.
	resting bool
}

type turnRecord struct {
	Session string `json:"session"`
	Number  int    `json:"number"`
	Root    string `json:"root"`
	// Moment is what the turn's changes are counted from.
	snapshot.Moment
	// Others holds the changes since then that are known not to be the agent's, in order.
	Others []journal.StoredMove `json:"others,omitzero"`
}

var turnRecords = store.Table[turnRecord]("turn")

func (r turnRecord) store(tx *store.Tx) error { return turnRecords.Put(tx, r.Session, r) }

// Reserve waits until no other turn may write in a session's checkout. It tells waiting whose turn that is.
func (m *Manager) Reserve(ctx context.Context, s *session.Session, waiting func(holder string)) (release func(), err error) {
	at, err := m.Checkouts.At(ctx, s.Scope().Dir)
	if err != nil {
		return nil, err
	}
	release, err = m.writers.Take(ctx, at.Root, func() {
		waiting(guarded(m, func() string { return cmp.Or(m.sightOf(at).writer, "another session") }))
	})
	if err == nil {
		m.guard(func() { m.sightOf(at).writer = s.ID() })
	}
	return release, err
}

// Begin returns once a turn may touch the files. A terminal session joins its turn, if that is under way.
func (m *Manager) Begin(ctx context.Context, view ext.Session, number int) (*Turn, error) {
	ref := SessionRef(view)
	if t := m.turnOf(ref.ID); t != nil && ref.Source == reviews.Terminal {
		return t, nil
	}
	at, err := m.Checkouts.At(ctx, view.Dir)
	if err != nil {
		return nil, err
	}
	if err := m.takeInMissed(ctx, func(missed *Turn) bool { return missed.at == at }); err != nil {
		return nil, err
	}
	t := &Turn{turnRecord: turnRecord{Session: ref.ID, Number: number, Root: at.Root}, m: m, at: at, source: ref.Source}
	m.stopRetest(ref.ID)
	t.capturing.Lock()
	defer t.capturing.Unlock()
	// Saves are noted from here on, since the snapshot may read a file just before one.
	release := at.Hold()
	m.guard(func() {
		m.turns[t.Session] = t
		delete(m.resting, t.Session)
		maps.DeleteFunc(m.editing, func(file ext.ReviewFileRef, _ *ext.ReviewEdit) bool { return file.ID == t.Session })
	})
	release()
	if err := t.start(ctx, ref, view); err != nil {
		t.ended = true
		m.guard(func() { delete(m.turns, t.Session) })
		m.Snapshots.Release(t.Session)
		return nil, err
	}
	return t, nil
}

func (t *Turn) start(ctx context.Context, ref Ref, view ext.Session) error {
	start, err := t.m.Snapshots.Start(ctx, t.at, t.Session)
	if err != nil {
		return err
	}
	defer t.at.Hold()()
	c, err := t.m.find(ref, t.at)
	if err != nil {
		return err
	}
	draft := c.draft()
	draft.Title, draft.Dir = view.Title, view.Dir
	t.Moment = start
	return t.m.save(ctx, "turn/begin", draft, t.store)
}

// End takes in what the turn changed.
func (t *Turn) End(ctx context.Context, lastMessage string) error {
	ctx = context.WithoutCancel(ctx)
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if t.ended {
		return nil
	}
	t.ended = true
	t.m.guard(func() { t.resting = t.source == reviews.Turns })
	defer t.m.lookSoon(ctx, t.at)
	if err := t.capture(ctx, lastMessage, always); err != nil {
		return t.m.miss(t, err)
	}
	return nil
}

// checkpoint takes in what a turn has changed so far.
func (t *Turn) checkpoint(ctx context.Context) error {
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if t.ended {
		return nil
	}
	return t.capture(ctx, "", always)
}

func (m *Manager) turnOf(session string) *Turn {
	return guarded(m, func() *Turn { return m.turns[session] })
}

// InTurn reports whether a session has a turn under way in which it may change files.
func (m *Manager) InTurn(session string) bool { return m.turnOf(session) != nil }

// takeInTurns takes in a session's missed turn, and what a terminal session has changed so far, unless that cannot
// be told from others' work now. It comes before the checkout's lock.
func (m *Manager) takeInTurns(ctx context.Context, ref Ref) error {
	if err := m.takeInMissed(ctx, func(t *Turn) bool { return t.Session == ref.ID }); err != nil {
		return err
	}
	if guarded(m, func() bool { return m.resting[ref.ID] != nil }) {
		if s, err := m.Sessions.Get(ref.ID); err == nil {
			s.CatchUp()
		}
	}
	t := m.turnOf(ref.ID)
	if t == nil || t.source != reviews.Terminal || m.writers.Held(t.Root) {
		return nil
	}
	editing := guarded(m, func() []ext.ReviewFileRef { return slices.Collect(maps.Keys(m.editing)) })
	if slices.ContainsFunc(editing, func(file ext.ReviewFileRef) bool { return file.ID == ref.ID }) {
		return nil
	}
	return t.checkpoint(ctx)
}

// noteInTurns tells the turns that are yet to be taken in of changes in a checkout that are not their agents'.
func (m *Manager) noteInTurns(at *checkout.Checkout, except *Turn, moves ...journal.Move) (err error) {
	for _, t := range m.openTurns() {
		if t.at != at || t == except || len(moves) == 0 {
			continue
		}
		blobs, resting := store.Blobs{}, false
		stored := journal.Keyed(moves, blobs)
		m.guard(func() { t.Others, resting = append(t.Others, stored...), t.resting })
		record := t.turnRecord
		err = errors.Join(err, m.Store.Insist(m.ctx, "turn/others", func(tx *store.Tx) error {
			if err := tx.PutBlobs(blobs); err != nil || record.ID == "" || resting {
				return err
			}
			return record.store(tx)
		}))
	}
	return err
}

// noteHead tells the turns in a checkout of a commit that is not their agents'.
func (m *Manager) noteHead(at *checkout.Checkout, ref *journal.RefMove) (err error) {
	for _, t := range m.openTurns() {
		if ref != nil && t.at == at && t.ID != "" && t.Head == ref.From {
			t.Head = ref.To
			if !guarded(m, func() bool { return t.resting }) {
				err = errors.Join(err, m.Store.Insist(m.ctx, "turn/head", t.store))
			}
		}
	}
	return err
}
