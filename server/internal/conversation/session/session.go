package session

import (
	"context"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/proc"
)

// Session is one conversation with one agent in one checkout.
type Session struct {
	m  *Manager
	id string
	// asking holds a session's permission requests to one at a time.
	asking sync.Mutex
	// asks counts its open questions. Those about hosts do not hold other requests up.
	asks atomic.Int32

	mu     sync.Mutex
	record record
	// caller is the client that last gave it work. Its environment is never stored.
	caller ext.Caller
	// followed is true when another session is likely to come next in the same checkout.
	followed bool
	// running is set from a turn's start to its end.
	running *Turn
	// held is set while a terminal session is open.
	held      chan struct{}
	driving   bool
	link      *link
	idle      *time.Timer
	writer    *transcript.Writer
	waiters   map[int][]chan ext.TurnResult
	results   []ext.TurnResult
	published ext.Session
	// vigil is set between the prompts of a live agent.
	vigil *vigil
	// warned is the last warning that the mode is broader than defined, and unkept the last about files that no snapshot holds.
	warned, unkept string
	// untrusted is the last about the agent's settings in the repository.
	untrusted string
	// far is how the original of a mirror stood at the last report, while reports come.
	far *ext.Session
	// servers are read without the lock, by those who show the board.
	servers atomic.Pointer[[]ext.Server]
}

var records = store.Table[record]("session")

// record is a session as it is stored.
type record struct {
	ID    string          `json:"id"`
	Kind  ext.SessionKind `json:"kind"`
	Title string          `json:"title"`
	// Named is true once someone has chosen the title, which the agent then cannot replace.
	Named     bool     `json:"named,omitzero"`
	Agent     string   `json:"agent"`
	AgentName string   `json:"agentName"`
	Dir       string   `json:"dir"`
	Root      string   `json:"root"`
	Mode      ext.Mode `json:"mode"`
	Model     string   `json:"model,omitzero"`
	Closed    bool     `json:"closed,omitzero"`
	Updated   int64    `json:"updated"`
	Epoch     int      `json:"epoch,omitzero"`
	// Tools has the user's picks, by the id of a group or a tool.
	Tools map[string]bool `json:"tools,omitzero"`
	// Opened is when a terminal session was first opened, in Unix seconds.
	Opened int64 `json:"opened,omitzero"`
	// Origin is the user's checkout, for a session in one of our worktrees.
	Origin string `json:"origin,omitzero"`
	// Branch is set if that worktree is the session's own.
	Branch string `json:"branch,omitzero"`
	// Frozen is true while the session is being rewound or forked.
	Frozen bool `json:"frozen,omitzero"`
	// Manager gives its agent the Manager's role and tools.
	Manager bool `json:"manager,omitzero"`
	// Task is the task that drives the session, while one does.
	Task    string       `json:"task,omitzero"`
	Regimen task.Regimen `json:"regimen,omitzero"`
	// Original is set for a mirror.
	Original Original `json:"original,omitzero"`
	// TokenHash is kept for a token that must outlive the daemon.
	TokenHash string `json:"tokenHash,omitzero"`

	// Turns counts the turns accepted. Active is the one that runs, was interrupted or has failed, and Waiting those after it.
	Turns   int    `json:"turns"`
	Active  *turn  `json:"active,omitzero"`
	Waiting []turn `json:"waiting,omitzero"`

	conversation
	offers
}

// conversation is the part of a record that clearing takes away.
type conversation struct {
	// AgentSession is the agent's own id for it, from the first prompt on.
	AgentSession string `json:"agentSession,omitzero"`
	// Cursor is the agent's name for its end, if it has given one. Forking has the next agent branch off there, and not go on.
	Cursor  string `json:"cursor,omitzero"`
	Forking bool   `json:"forking,omitzero"`
	// Before is the id of what it was before its latest turn.
	Before string `json:"before,omitzero"`
	// Opening is how its first prompt began. Some agents give that back as the title, with our instructions in it.
	Opening string `json:"opening,omitzero"`
	// Recent is how its latest prompts began. Those are given back too, some prompts later.
	Recent []string `json:"recent,omitzero"`
	// Told is the read-only mode that the agent was last told of, if any.
	Told        ext.Mode `json:"told,omitzero"`
	ToldRegimen bool     `json:"toldRegimen,omitzero"`
	// Preface goes ahead of the next prompt.
	Preface []string       `json:"preface,omitzero"`
	Last    ext.TurnResult `json:"last,omitzero"`
	Remedy  ext.Remedy     `json:"remedy,omitzero"`
	Todos   []ext.Todo     `json:"todos,omitzero"`
	Usage   ext.Usage      `json:"usage,omitzero"`
}

// offers is what the agent last said that it can do.
type offers struct {
	Models   []ext.Choice `json:"models,omitzero"`
	Commands []ext.Choice `json:"commands,omitzero"`
	// Compact is the prompt that shortens its context.
	Compact string `json:"compact,omitzero"`
}

// ID is the session's short id.
func (s *Session) ID() string { return s.id }

// Scope says whose settings apply to the session.
func (s *Session) Scope() settings.Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scope()
}

// Workspace is where the session's agent works, under the policy of the mode in force.
func (s *Session) Workspace() (workspace.Workspace, error) {
	return s.m.Spaces.Open(s.Scope(), workspace.Agent(s.Mode()))
}

func (s *Session) scope() settings.Scope {
	return settings.Scope{Dir: s.record.Dir, Root: s.record.Root, Repository: s.m.Spaces.Place.CommonDir, Origin: s.record.Origin, Env: proc.Env(s.caller.Env)}
}

// serve has the session work for a client, with that one's environment. The caller holds the lock.
func (s *Session) serve(caller ext.Caller) {
	if s.record.Branch != "" {
		caller.Env = s.m.Spaces.Worktrees.Tree(filepath.Base(s.record.Root), caller.Env).Environment(s.record.Origin)
	}
	s.caller = caller
}

// save applies a change to the record, on disk first. The caller holds the lock. change must not write into the
// record's slices and pointers, which the old record shares.
func (s *Session) save(ctx context.Context, operation string, change func(*record)) error {
	next := s.record
	change(&next)
	next.Updated = max(time.Now().UnixMilli(), s.record.Updated+1) // clients order states by it
	err := s.m.Store.Update(ctx, operation, func(tx *store.Tx) error {
		if next.Active != nil && !s.record.isActive(next.Active.Number) {
			if err := next.remember(tx); err != nil {
				return err
			}
		}
		return records.Put(tx, s.id, next)
	})
	if err != nil {
		return err
	}
	s.record = next
	s.publish()
	return nil
}

// note applies a change that can wait for the next save to reach the disk.
func (s *Session) note(change func(*record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.record)
	s.publish()
}

func (s *Session) publish() {
	if view := s.view(); !reflect.DeepEqual(view, s.published) {
		s.published = view
		ext.SessionChanged.Publish(s.m.Events, view)
	}
}

// transcript opens the conversation on first use. The caller holds the lock.
func (s *Session) transcript() (writer *transcript.Writer, err error) {
	if s.writer == nil {
		if writer, err = transcript.Open(s.m.Store, s.m.Events, s.m.Log, s.id, s.record.Epoch); err != nil {
			return nil, err
		}
		s.writer = writer
	}
	return s.writer, nil
}

// flush stores what a full disk has kept out of the conversation, if it can now.
func (s *Session) flush() {
	s.mu.Lock()
	writer := s.writer
	s.mu.Unlock()
	if writer != nil {
		_ = writer.Flush()
	}
}

// Tell puts a notice into the conversation.
func (s *Session) Tell(notice ext.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tell(notice)
}

func (s *Session) tell(notice ext.Notice) {
	writer, err := s.transcript()
	if err == nil {
		writer.Notice(notice)
		err = writer.Flush()
	}
	if err != nil {
		s.m.Log.Error("cannot store a notice", zap.String("session", s.id), zap.Error(err))
	}
}
