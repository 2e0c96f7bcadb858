package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// A mirror shows a conversation that runs on a worker. It has no agent here.

// Original names the conversation that a mirror shows.
type Original struct {
	Worker string `json:"worker"`
	Key    string `json:"key"`
}

// Reflection is a conversation's state, and the entries that its mirror lacks.
type Reflection struct {
	View    ext.Session    `json:"view"`
	Turns   int            `json:"turns"`
	Last    ext.TurnResult `json:"last"`
	Entries []store.Entry  `json:"entries"`
}

// Reflect describes the session to a mirror that has these versions of its entries. It looks back over so many of those.
func (s *Session) Reflect(versions []int, back int) (Reflection, error) {
	s.mu.Lock()
	now := Reflection{View: s.view(), Turns: s.record.Turns, Last: s.record.Last}
	s.mu.Unlock()
	last, err := store.LastEntry(s.m.Store, s.id)
	if err != nil {
		return now, err
	}
	entries, err := store.Entries(s.m.Store, ext.EntryRange{Session: s.id, Before: last + 1, Limit: max(last-len(versions), 0) + back})
	if err != nil {
		return now, err
	}
	for _, shown := range entries {
		if shown.Index <= len(versions) && versions[shown.Index-1] == shown.Version {
			continue
		}
		entry := store.Entry{Shown: shown}
		if shown.Cut {
			whole, err := s.Entry(shown.Index)
			if err != nil {
				return now, err
			}
			entry.Whole = &whole
		}
		now.Entries = append(now.Entries, entry)
	}
	return now, nil
}

// MirrorFor returns the mirror of a task's conversation, which it creates if need be. The mode and the regimen are
// ours, since tests that run here go by them.
func (m *Manager) MirrorFor(ctx context.Context, t *task.Task, of Original, regimen task.Regimen) (*Session, error) {
	adopt := func(r *record) {
		r.Task, r.Closed, r.Title, r.Mode = t.ID, false, oneLine(t.ID+" "+t.Title()), t.Mode()
	}
	for _, s := range m.all() {
		if s.Original() == of {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s, s.save(ctx, "session/task", adopt)
		}
	}
	home := m.Spaces.Home(t.Origin)
	r := record{
		Kind: ext.KindConversation, Named: true, Dir: home.Dir(), Root: home.Root, Regimen: regimen, Original: of,
		Updated: time.Now().UnixMilli(),
	}
	adopt(&r)
	err := m.Store.Update(ctx, "session/new", func(tx *store.Tx) (err error) {
		r.ID, err = tx.NextID("S")
		return cmp.Or(err, records.Put(tx, r.ID, r))
	})
	if err != nil {
		return nil, err
	}
	return m.add(r), nil
}

// Original is zero unless the session is a mirror.
func (s *Session) Original() Original {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Original
}

func (r *record) isMirror() bool { return r.Original.Worker != "" }

// Versions has the version of each entry, in order.
func (s *Session) Versions() (versions []int, err error) {
	entries, err := store.Entries(s.m.Store, ext.EntryRange{Session: s.id})
	for _, entry := range entries {
		versions = append(versions, entry.Version)
	}
	return versions, err
}

// Mirror stores a reflection and publishes it. It takes the versions that the mirror had, and returns those that it has.
func (s *Session) Mirror(ctx context.Context, now Reflection, versions []int) ([]int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := slices.Clone(versions)
	var shown []ext.Entry
	for _, entry := range now.Entries {
		switch index := entry.Shown.Index; {
		case index == len(next)+1:
			next = append(next, entry.Shown.Version)
		case index >= 1 && index <= len(next):
			next[index-1] = entry.Shown.Version
		default:
			return versions, ext.Errorf(ext.Invalid, "its conversation has a gap before entry %d", index)
		}
		shown = append(shown, s.asUpdate(entry.Shown))
	}
	if len(shown) > 0 {
		err := s.m.Store.Update(ctx, "transcript", func(tx *store.Tx) error { return tx.PutEntries(s.id, now.Entries) })
		if err != nil {
			return versions, err
		}
		ext.EntriesChanged.Publish(s.m.Events, ext.Transcript{Session: s.id, Epoch: s.record.Epoch, Entries: shown})
	}
	return next, s.takeState(ctx, now)
}

// asUpdate leaves out the text that clients have had.
func (s *Session) asUpdate(entry ext.Entry) ext.Entry {
	stored, _ := store.Entries(s.m.Store, ext.EntryRange{Session: s.id, Before: entry.Index + 1, Limit: 1})
	if len(stored) > 0 && stored[0].Index == entry.Index && stored[0].Text != "" {
		entry.Text, entry.Append = strings.CutPrefix(entry.Text, stored[0].Text)
	}
	return entry
}

func (s *Session) takeState(ctx context.Context, now Reflection) error {
	far, old := now.View, s.record
	now.Last.Session = s.id
	s.far = &far
	take := func(r *record) {
		r.Agent, r.AgentName, r.Model = far.Agent, far.AgentName, far.Model
		r.Turns, r.Last, r.Todos, r.Usage = now.Turns, now.Last, far.Todos, far.Usage
	}
	if now.Turns == old.Turns && now.Last.Turn == old.Last.Turn && far.Agent == old.Agent {
		take(&s.record)
		s.record.Updated = max(time.Now().UnixMilli(), old.Updated+1)
		s.publish()
		return nil
	}
	if err := s.save(ctx, "session/mirror", take); err != nil {
		return err
	}
	// Several turns may have ended while the link was down. The last speaks for them.
	for number := range s.waiters {
		if result := now.Last; number <= result.Turn {
			result.Turn = number
			s.settle(result)
		}
	}
	return nil
}

// OutOfTouch has a mirror wait, since what its original does now is not known.
func (s *Session) OutOfTouch(why string) {
	s.note(func(r *record) {
		s.far = &ext.Session{State: ext.SessionWaiting, Detail: why}
		r.Updated++
	})
}

// Unwatch says that nothing more is heard of a mirror's original.
func (s *Session) Unwatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.far = nil
	for number := range s.waiters {
		if number <= s.record.Turns {
			s.settle(ext.TurnResult{Session: s.id, Turn: number, Outcome: ext.TurnInterrupted})
		}
	}
	s.record.Updated++
	s.publish()
}

// mirrorActions are those that its task's queue carries out, and those that change only the record.
func (s *Session) mirrorActions() []ext.SessionAction {
	allowed := []ext.SessionAction{ext.CanRename}
	if s.record.Task != "" {
		allowed = append(allowed, ext.CanPrompt)
	} else if !s.record.Closed {
		allowed = append(allowed, ext.CanClose)
	}
	if s.far != nil {
		allowed = append(allowed, ext.CanCancel)
	}
	return allowed
}

func (s *Session) errMirror() error {
	return ext.Errorf(ext.Conflict, "%s is a conversation on the worker %s, which only its task can steer", s.id, s.record.Original.Worker)
}
