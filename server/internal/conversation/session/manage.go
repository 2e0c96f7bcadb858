package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/secret"
)

// Update renames the session or changes its agent, mode or model. A new mode holds at once, a new model from the next turn.
func (s *Session) Update(ctx context.Context, changes ext.SessionChanges) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.record
	if next.isMirror() && (changes.Mode != "" || changes.Model != "") {
		return s.errMirror()
	}
	switched := changes.Agent != "" && changes.Agent != next.Agent
	if switched {
		if err := s.handOver(ctx, &next, changes.Agent); err != nil {
			return err
		}
	}
	if title := oneLine(changes.Title); title != "" {
		next.Title, next.Named = title, true
	}
	if changes.Model != "" && len(next.Models) > 0 {
		if err := checkChoice("model", changes.Model, next.Models); err != nil {
			return err
		}
	}
	if next.Manager && changes.Mode != "" && changes.Mode != next.Mode {
		return ext.Errorf(ext.Conflict, "%s is the Manager's, which only reads", s.id)
	}
	next.Mode, next.Model = cmp.Or(changes.Mode, next.Mode), cmp.Or(changes.Model, next.Model)
	if err := checkMode(next.Kind, next.Mode); err != nil {
		return err
	}
	if err := s.save(ctx, "session/update", func(r *record) { *r = next }); err != nil {
		return err
	}
	if switched {
		s.dropLink()
		s.tell(ext.Notice{Level: ext.LevelInfo, Text: next.AgentName + " takes over. It is given the latest messages, but not the earlier agent's memory."})
	} else if changes.Mode != "" && s.link != nil {
		s.m.spawn(s.followMode)
		if t := s.running; t != nil && (t.began.ReadOnly() && !next.Mode.ReadOnly() || (t.began == ext.ModeUnrestricted) != (next.Mode == ext.ModeUnrestricted)) {
			s.tell(ext.Notice{Level: ext.LevelInfo, Text: fmt.Sprintf("This turn keeps the limits on writing that %s mode began it with. The next has those of %s mode.", t.began, next.Mode)})
		}
	}
	return nil
}

// How much of a conversation the next agent is told.
const (
	handoverEntries = 200
	handoverBytes   = 32 << 10
)

func (s *Session) handOver(ctx context.Context, r *record, agent string) error {
	if err := s.require(ext.CanSwitchAgent); err != nil {
		return err
	}
	scope := s.scope()
	scope.Env = ext.CallerOf(ctx).Env
	loaded, err := settings.Load(scope)
	if err != nil {
		return err
	}
	profile, err := ProfileOf(agent, loaded, scope)
	if err == nil {
		_, err = profile.Find(scope.Env, loaded.ProjectDir)
	}
	if err != nil {
		return setupError(err, loaded)
	}
	r.Agent, r.AgentName = profile.ID, profile.Name
	r.Model, r.offers, r.Remedy = "", offers{}, ""
	return s.recap(r, 0, 0)
}

// recap leaves the agent's conversation behind, and has the next one start with what was said before an entry, or
// for 0 with all of it. The running turn, if one is named, is left out.
func (s *Session) recap(r *record, before, running int) error {
	entries, err := store.Entries(s.m.Store, ext.EntryRange{Session: s.id, Before: before, Limit: handoverEntries})
	if err != nil {
		return err
	}
	var said []ext.Entry
	room := handoverBytes
	for _, entry := range slices.Backward(entries) {
		if room > 0 && entry.Turn != running && (entry.Kind == ext.EntryPrompt || entry.Kind == ext.EntryMessage) {
			entry.Text = prompt.Clip(entry.Text, room)
			said, room = slices.Insert(said, 0, entry), room-len(entry.Text)
		}
	}
	r.conversation = conversation{Before: r.Before, Last: r.Last, Remedy: r.Remedy, Usage: r.Usage}
	r.Usage.ContextUsed, r.Usage.ContextSize = nil, nil
	if len(said) > 0 {
		r.Preface = []string{prompt.Render("handover", said)}
	}
	return nil
}

// Clear starts a fresh conversation, and keeps the old one as a closed session. Work that waits for review stays here.
func (s *Session) Clear(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.require(ext.CanClear); err != nil {
		return err
	}
	if s.writer != nil {
		if err := s.writer.EndTurn(); err != nil {
			return err
		}
	}
	if err := s.handBack(ctx, s.record.Waiting); err != nil {
		return err
	}
	old, next := s.record, s.record
	old.Closed, old.Task = true, ""
	next.conversation, next.Active = conversation{}, nil
	next.Epoch++
	if !next.Named {
		next.Title = untitled
	}
	err := s.m.Store.Update(ctx, "session/clear", func(tx *store.Tx) (err error) {
		if old.ID, err = tx.NextID("S"); err != nil {
			return err
		}
		return cmp.Or(tx.MoveEntries(s.id, old.ID), records.Put(tx, old.ID, old), records.Put(tx, s.id, next))
	})
	if err != nil {
		return err
	}
	s.become(next)
	s.m.add(old).note(func(*record) {})
	s.tell(ext.Notice{Level: ext.LevelInfo, Text: fmt.Sprintf("The earlier conversation is kept as %s.", old.ID)})
	return nil
}

// Close ends the agent and puts the session away.
func (s *Session) Close(ctx context.Context) error {
	defer s.Release()
	return s.act(ctx, ext.CanClose, func(r *record) { r.Closed = true })
}

// Reopen brings a closed session back.
func (s *Session) Reopen(ctx context.Context) error {
	return s.act(ctx, ext.CanReopen, func(r *record) { r.Closed = false })
}

func (s *Session) act(ctx context.Context, action ext.SessionAction, change func(*record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.require(action); err != nil {
		return err
	}
	return s.save(ctx, "session/"+string(action), change)
}

const titleBytes = 80

// oneLine makes a title of any text.
func oneLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(secret.Hide(text)), "\n")
	line = strings.Join(strings.Fields(prompt.Clip(line, 4*titleBytes)), " ")
	if len(line) > titleBytes {
		return prompt.Clip(line, titleBytes-1) + "…"
	}
	return line
}
