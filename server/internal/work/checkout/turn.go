package checkout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Start describes a turn.
type Start struct {
	Session, Dir, Title string
	Turn                int
	Mode                ext.Mode
	// Waiting is called when another session's turn has the checkout.
	Waiting func(holder string)
	// Unrecorded takes the checkout, but no snapshots: the caller keeps the work itself.
	Unrecorded bool
	// NoCommit leaves it to the caller to apply the commit mode.
	NoCommit bool
}

// Turn is a stretch of time in which a session's agent may change a checkout.
type Turn struct {
	turnRecord
	m *Manager
	// site is nil for a read-only turn.
	site *site
	// capturing is held from a snapshot until what it shows has been taken in. It comes before the manager's lock.
	capturing sync.Mutex
	ended     bool
	noCommit  bool
}

type turnRecord struct {
	Session string `json:"session"`
	Number  int    `json:"number"`
	Root    string `json:"root"`
	// Watched marks a terminal session, which shares the checkout with whatever else runs there.
	Watched bool `json:"watched,omitzero"`
	// Base is the snapshot that the turn's changes are counted from, and Head the commit that the checkout was on.
	Base    string              `json:"base"`
	Head    string              `json:"head,omitzero"`
	Skipped map[string]git.Skip `json:"skipped,omitzero"`
	// Since is the time of Base by the file system's clock, in Unix nanoseconds.
	Since int64 `json:"since"`
	// Others holds the changes since Base that are known not to be the agent's, in order.
	Others []moveRecord `json:"others,omitzero"`
}

var turnRecords = store.Table[turnRecord]("turn")

// Begin returns once a turn may touch the files. One that may write first waits for any other in its checkout.
func (m *Manager) Begin(ctx context.Context, start Start) (*Turn, error) {
	t := &Turn{m: m, turnRecord: turnRecord{Session: start.Session, Number: start.Turn}, noCommit: start.NoCommit}
	if start.Mode.ReadOnly() {
		return t, nil
	}
	s, err := m.site(ctx, start.Dir)
	if err != nil {
		return nil, err
	}
	if err := m.await(ctx, s, start); err != nil {
		return nil, err
	}
	if start.Unrecorded {
		t.site = s
	} else if err := t.begin(ctx, s, start); err != nil {
		<-s.writer
		return nil, err
	}
	return t, nil
}

// Watch begins the one long turn of a terminal session. It takes no lock, and its review looks at the files when asked.
func (m *Manager) Watch(ctx context.Context, start Start) (*Turn, error) {
	s, err := m.site(ctx, start.Dir)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	t := m.turns[start.Session]
	m.mu.Unlock()
	if t != nil {
		return t, nil
	}
	t = &Turn{m: m, turnRecord: turnRecord{Session: start.Session, Number: start.Turn, Watched: true}}
	return t, t.begin(ctx, s, start)
}

func (m *Manager) await(ctx context.Context, s *site, start Start) error {
	select {
	case s.writer <- struct{}{}:
	default:
		m.board.Lock()
		holder := s.holder
		m.board.Unlock()
		start.Waiting(cmp.Or(holder, "another session"))
		select {
		case s.writer <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	m.board.Lock()
	defer m.board.Unlock()
	s.holder = start.Session
	return nil
}

func (t *Turn) begin(ctx context.Context, s *site, start Start) (err error) {
	m := t.m
	if err := m.takeInMissed(ctx, func(missed *Turn) bool { return missed.site == s }); err != nil {
		return err
	}
	t.capturing.Lock()
	defer t.capturing.Unlock()
	t.site, t.Root = s, s.Root
	// Saves are noted from here on, since the snapshot may read a file just before one.
	m.mu.Lock()
	m.turns[t.Session] = t
	maps.DeleteFunc(m.editing, func(ref ext.ReviewFileRef, _ bool) bool { return ref.ID == t.Session })
	m.mu.Unlock()
	base, err := s.observe(ctx, s.camera.TakeBase, basePin(t.Session))
	defer m.lock()()
	var c *change
	if err == nil {
		c, err = m.find(ctx, t.Session)
	}
	if err == nil {
		draft := cmp.Or(c, newChange(t.Session, s)).draft()
		draft.Title = cmp.Or(start.Title, draft.Title)
		t.rebase(base)
		draft.Dir = start.Dir
		err = m.save(ctx, "turn/begin", draft, t.store)
	}
	if t.ended = err != nil; t.ended {
		delete(m.turns, t.Session)
	}
	return err
}

// sight is a checkout at one moment.
type sight struct {
	git.Snapshot
	head string
	at   int64
}

func (s *site) observe(ctx context.Context, take func(context.Context, git.Repo, ...string) (git.Snapshot, error), pin string) (seen sight, err error) {
	if seen.Snapshot, err = take(ctx, s.repo(ctx), pin); err != nil {
		return seen, err
	}
	if seen.head, err = s.repo(ctx).Resolve(ctx, "HEAD"); err != nil {
		return seen, err
	}
	// A file system's clock is coarse, and on a network it is not ours.
	mark := filepath.Join(s.GitDir, "lanehand", "clock")
	if err := os.WriteFile(mark, []byte(time.Now().String()), 0o600); err != nil {
		return seen, err
	}
	seen.at, err = changedAt(mark)
	return seen, err
}

func (t *Turn) rebase(base sight) {
	t.Base, t.Skipped, t.Head, t.Since = base.Commit, base.Skipped, base.head, base.at
}

func (r turnRecord) store(tx *store.Tx) error { return turnRecords.Put(tx, r.Session, r) }

func basePin(session string) string { return "turns/" + session + "/base" }
func headPin(session string) string { return "turns/" + session + "/head" }

// End takes in what the turn changed.
func (t *Turn) End(ctx context.Context, outcome ext.Outcome, lastMessage string) (err error) {
	m, ctx := t.m, context.WithoutCancel(ctx)
	if t.site != nil {
		err = t.end(ctx, outcome, lastMessage)
	}
	return errors.Join(err, m.takeReplies(ctx, ext.Accepted{Session: t.Session, Turn: t.Number}, lastMessage))
}

func (t *Turn) end(ctx context.Context, outcome ext.Outcome, lastMessage string) error {
	m := t.m
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if t.ended {
		return nil
	}
	if t.ended = true; !t.Watched {
		defer func() { <-t.site.writer }()
	}
	if t.Base == "" {
		return nil
	}
	defer m.lookSoon(ctx, t.site)
	if err := t.capture(ctx, lastMessage); err != nil {
		return m.miss(t, err)
	}
	if outcome == ext.TurnDone && !t.noCommit {
		m.commitAfterTurn(ctx, t)
	}
	return nil
}

// captureWatched takes in what a terminal session has changed so far, unless that cannot be told from others' work now.
func (m *Manager) captureWatched(ctx context.Context, session string) error {
	m.mu.Lock()
	t := m.turns[session]
	due := t != nil && t.Watched && len(t.site.writer) == 0
	for ref := range m.editing {
		due = due && ref.ID != session
	}
	m.mu.Unlock()
	if !due {
		return nil
	}
	return t.checkpoint(ctx)
}

// checkpoint takes in what a turn has changed so far.
func (t *Turn) checkpoint(ctx context.Context) error {
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if t.ended {
		return nil
	}
	return t.capture(ctx, "")
}

// noteInTurns tells the turns that are yet to be taken in of changes in a checkout that are not their agents'.
func (m *Manager) noteInTurns(s *site, except *Turn, moves ...move) (err error) {
	for _, t := range m.openTurns() {
		if t.site != s || t == except || len(moves) == 0 {
			continue
		}
		t.Others = append(t.Others, recordsOf(moves, store.BlobKey)...)
		record := t.turnRecord
		err = errors.Join(err, m.Store.Insist(m.ctx, "turn/others", func(tx *store.Tx) error {
			if _, err := storeMoves(tx, moves); err != nil || record.Base == "" {
				return err
			}
			return record.store(tx)
		}))
	}
	return err
}
