package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/store"
)

// before is a conversation as it was before one of its turns. Each names the one before it, and forks share them.
type before struct {
	Turn int `json:"turn"`
	// At is in Unix milliseconds.
	At    int64  `json:"at"`
	Agent string `json:"agent"`
	conversation
}

var befores = store.Table[before]("sessionBefore")

// remember stores the conversation as it is, at the start of the active turn.
func (r *record) remember(tx *store.Tx) error {
	if r.Task != "" || r.Manager {
		return nil
	}
	past := before{Turn: r.Active.Number, At: time.Now().UnixMilli(), Agent: r.Agent, conversation: r.conversation}
	past.Last = ext.TurnResult{Turn: r.Last.Turn, Outcome: ext.TurnDone}
	r.Before = rand.Text()
	return befores.Put(tx, r.Before, past)
}

// Cut is a point of a conversation: the start of a turn, or the end.
type Cut struct {
	// Later are the turns from there on, in order. Since is when the first began, in Unix milliseconds, or 0 if that is not known.
	Later []int
	Since int64
	// Prompt is the entry of that turn.
	Prompt ext.Entry
	// Afresh is true if the agent cannot be taken there, and is told the earlier messages instead.
	Afresh bool
	// left is the session with all that comes after it taken away.
	left record
}

// Memory says what the agent knows after the cut.
func (c Cut) Memory() string {
	if c.Afresh {
		return c.left.AgentName + " cannot go back to this point, so it starts afresh, and is given the earlier messages."
	}
	if len(c.Later) > 0 {
		return c.left.AgentName + " remembers only what came before."
	}
	return c.left.AgentName + " remembers the conversation so far."
}

// Cut finds the start of a turn, or for 0 the end of the conversation.
func (s *Session) Cut(turn int) (cut Cut, err error) {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	starts, err := store.TurnStarts(s.m.Store, s.id)
	if err != nil {
		return cut, err
	}
	cut.left = s.record
	cut.left.Active, cut.left.Waiting = nil, nil
	past := before{Agent: s.record.Agent, conversation: s.record.conversation}
	if turn != 0 {
		if past, err = s.goBack(&cut, starts, turn); err != nil {
			return cut, err
		}
	}
	cut.Since, cut.left.conversation = past.At, past.conversation
	cut.left.Last, cut.left.Remedy = ext.TurnResult{Turn: past.Last.Turn, Outcome: ext.TurnDone}, ""
	cut.left.Usage = ext.Usage{}
	cut.left.Forking = past.AgentSession != ""
	if past.Agent == s.record.Agent && (past.AgentSession == "" || past.Cursor != "") {
		return cut, nil
	}
	err = s.recap(&cut.left, cut.Prompt.Index, 0)
	cut.Afresh = len(cut.left.Preface) > 0
	return cut, err
}

// goBack returns the conversation before a turn. It has no agent if that turn is from before these were stored.
func (s *Session) goBack(cut *Cut, starts []store.TurnStart, turn int) (past before, err error) {
	at := slices.IndexFunc(starts, func(start store.TurnStart) bool { return start.Turn == turn })
	if at < 0 {
		return past, noTurn(s.id, turn, starts)
	}
	for _, start := range starts[at:] {
		cut.Later = append(cut.Later, start.Turn)
	}
	// The next turn takes the number of the first that is dropped.
	cut.left.Turns = slices.Min(cut.Later) - 1
	for _, start := range starts[:at] {
		cut.left.Turns = max(cut.left.Turns, start.Turn)
	}
	if cut.Prompt, err = store.WholeEntry(s.m.Store, ext.EntryRef{Session: s.id, Index: starts[at].Index}); err != nil {
		return past, err
	}
	for past.Before = s.record.Before; past.Turn != turn; {
		if past, err = befores.Get(s.m.Store, past.Before); errors.Is(err, store.ErrMissing) {
			return before{conversation: conversation{Last: ext.TurnResult{Turn: cut.left.Turns}}}, nil
		} else if err != nil {
			return past, err
		}
	}
	return past, nil
}

func noTurn(session string, turn int, starts []store.TurnStart) error {
	if len(starts) == 0 {
		return ext.Errorf(ext.NotFound, "%s has had no turn yet", session)
	}
	var numbers []string
	for _, start := range starts[max(0, len(starts)-10):] {
		numbers = append(numbers, strconv.Itoa(start.Turn))
	}
	return ext.Errorf(ext.NotFound, "%s has no turn %d; its latest are %s, and `lanehand session show %[1]s` has their prompts",
		session, turn, strings.Join(numbers, ", "))
}

// Fork starts a session with the conversation up to a cut. With no branch, the room is the session's own folder.
func (s *Session) Fork(ctx context.Context, cut Cut, room Room, mode ext.Mode) (*Session, error) {
	r := cut.left
	r.Mode, r.Closed = mode, false
	r.Title = oneLine("Fork of " + r.Title)
	if room.Branch != "" {
		r.Preface = append(slices.Clip(r.Preface), prompt.Render("moved", map[string]string{"From": r.Root, "To": room.Root}))
		r.Dir, r.Root = room.Dir, room.Root
		r.Origin, r.Branch = room.Origin, room.Branch
	}
	fork, err := s.copyAs(ctx, room.Session, cut, r)
	if err != nil {
		return nil, err
	}
	return fork, fork.returnPrompt(cut)
}

// CheckMode refuses a mode that no conversation can have.
func CheckMode(mode ext.Mode) error { return checkMode(ext.KindConversation, mode) }

// copyAs stores a new session, with the entries before a cut.
func (s *Session) copyAs(ctx context.Context, id string, cut Cut, r record) (*Session, error) {
	r.ID, r.Updated = id, time.Now().UnixMilli()
	r.Named, r.Frozen = true, false
	err := s.m.Store.Update(ctx, "session/copy", func(tx *store.Tx) error {
		return errors.Join(tx.CopyEntries(s.id, id, cut.Prompt.Index), records.Put(tx, id, r))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot copy %s: %w", s.id, err)
	}
	copied := s.m.add(r)
	copied.note(func(*record) { copied.serve(ext.CallerOf(ctx)) })
	return copied, nil
}

func (s *Session) returnPrompt(cut Cut) error {
	if len(cut.Later) == 0 {
		return nil
	}
	return s.m.Drafts.Return(s.id, ext.Draft{Text: cut.Prompt.Text, Attachments: cut.Prompt.Attachments})
}
