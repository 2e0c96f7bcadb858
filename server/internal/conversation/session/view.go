package session

import (
	"errors"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// View describes the session to clients.
func (s *Session) View() ext.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view()
}

func (s *Session) view() ext.Session {
	r := s.record
	view := ext.Session{
		ID: r.ID, Title: r.Title, Kind: r.Kind, Agent: r.Agent, AgentName: r.AgentName, Dir: r.Dir,
		Mode: r.Mode, Modes: Modes(r.Kind), Model: r.Model, Models: r.Models, Commands: r.Commands,
		Todos: r.Todos, Usage: r.Usage, Epoch: r.Epoch, Updated: r.Updated, Servers: s.Servers(),
		Quota: s.m.account(r.Agent).Quota, Steers: s.steers(), Branch: r.Branch,
	}
	for _, waiting := range r.Waiting {
		view.FollowUps = append(view.FollowUps, waiting.label())
	}
	switch {
	case r.Closed:
		view.State = ext.SessionClosed
	case s.far != nil && s.far.State != ext.SessionClosed:
		view.State, view.Detail, view.Steers = s.far.State, s.far.Detail, s.far.Steers
	case s.running != nil:
		view.State, view.Detail = s.running.state, s.running.detail
	case s.held != nil:
		view.State, view.Detail = ext.SessionRunning, "Open in a terminal."
	case s.driving:
		view.State = ext.SessionStarting
	case r.Active != nil && !r.failed():
		view.State, view.Detail = ext.SessionInterrupted, "Lanehand stopped during this turn."
	case r.Last.Error != "":
		view.State, view.Detail, view.Remedy = ext.SessionFailed, r.Last.Error, r.Remedy
	default:
		view.State = ext.SessionIdle
	}
	if !s.driving && s.far == nil {
		view.Todos = stalled(r.Todos)
	}
	var reviewable bool
	if !r.isMirror() {
		view.Changes, reviewable = s.m.Conductor.Reviewable(r.ID, r.Dir)
	}
	// A closed session offers only its own changes, so that a busy checkout does not keep changing all that ever ran there.
	view.Actions = s.actions(reviewable && (!r.Closed || view.Changes > 0))
	return view
}

// stalled returns a list in which nothing is under way.
func stalled(todos []ext.Todo) []ext.Todo {
	todos = slices.Clone(todos)
	for i := range todos {
		if todos[i].Status == ext.TodoActive {
			todos[i].Status = ext.TodoStalled
		}
	}
	return todos
}

func (s *Session) actions(reviewable bool) (allowed []ext.SessionAction) {
	r := s.record
	talks := r.Kind == ext.KindConversation && !r.Closed && !r.Frozen
	if r.isMirror() {
		return s.mirrorActions()
	}
	rests := talks && !s.driving
	for _, action := range []struct {
		name ext.SessionAction
		when bool
	}{
		{ext.CanPrompt, talks},
		{ext.CanCancel, s.driving},
		{ext.CanResume, rests && r.Active != nil && !r.failed() && r.Task == ""},
		{ext.CanRetry, rests && r.failed() && r.Task == ""},
		{ext.CanRewind, rests && r.ownsWork()},
		{ext.CanFork, r.ownsWork() && !s.driving && !r.Frozen && r.Turns > 0},
		{ext.CanReview, reviewable},
		{ext.CanRename, true},
		{ext.CanPickMode, !r.Manager && !r.Closed},
		{ext.CanPickModel, talks && len(r.Models) > 0},
		{ext.CanSwitchAgent, rests && r.Task == ""},
		{ext.CanClear, rests && r.Last.Turn > 0},
		{ext.CanCompact, rests && r.AgentSession != "" && r.Compact != ""},
		{ext.CanOpen, r.Kind == ext.KindTerminal && s.held == nil},
		{ext.CanClose, !r.Closed && !s.driving && !r.Frozen && s.held == nil && r.Task == ""},
		{ext.CanReopen, r.Closed && !r.Frozen},
	} {
		if action.when {
			allowed = append(allowed, action.name)
		}
	}
	return allowed
}

// ownsWork reports whether it is a conversation of the user's. What was done in a queue's worktree is a task's work.
func (r *record) ownsWork() bool {
	return r.Kind == ext.KindConversation && r.Task == "" && !r.Manager && !r.isMirror() && (r.Origin == "" || r.Branch != "")
}

// require refuses an action that the session does not offer now, so that the menu and the rule cannot differ.
func (s *Session) require(action ext.SessionAction) error {
	switch {
	case slices.Contains(s.actions(false), action):
		return nil
	case s.record.isMirror():
		return s.errMirror()
	case s.record.Frozen:
		return ext.Errorf(ext.Conflict, "%s is being rewound or forked; try again in a moment", s.id)
	case s.record.Closed:
		return ext.Errorf(ext.Conflict, "%s is closed; `lanehand session reopen %[1]s` brings it back", s.id)
	case s.driving:
		return ext.Errorf(ext.Conflict, "%s is working; wait, or stop it with `lanehand session cancel %[1]s`", s.id)
	case s.held != nil:
		return ext.Errorf(ext.Conflict, "%s is open in a terminal; quit the agent there first", s.id)
	case s.record.Task != "":
		return ext.Errorf(ext.Conflict, "%s belongs to a task, which is the one to steer; `lanehand task list` shows it", s.id)
	case s.record.Kind == ext.KindTerminal:
		return ext.Errorf(ext.Conflict, "%s runs in %s's own interface; `lanehand session open %[1]s` resumes it", s.id, s.record.AgentName)
	default:
		return ext.Errorf(ext.Conflict, "%s has nothing to %s", s.id, action)
	}
}

// Entries returns a stretch of the conversation.
func (s *Session) Entries(stretch ext.EntryRange) (ext.Transcript, error) {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	stretch.Session = s.id
	entries, err := store.Entries(s.m.Store, stretch)
	return ext.Transcript{Session: s.id, Epoch: s.record.Epoch, Entries: entries}, err
}

// Entry returns one entry uncut.
func (s *Session) Entry(index int) (ext.Entry, error) {
	s.mu.Lock()
	writer, err := s.transcript()
	s.mu.Unlock()
	if err != nil {
		return ext.Entry{}, err
	}
	entry, err := writer.Whole(index)
	if errors.Is(err, store.ErrMissing) {
		err = ext.Errorf(ext.NotFound, "%s has no entry %d", s.id, index)
	}
	return entry, err
}

// LatestStep is the agent's latest call or words in the turn that runs, in a line.
func (s *Session) LatestStep() string {
	const depth = 5
	latest, _ := s.Entries(ext.EntryRange{Limit: depth})
	for _, entry := range slices.Backward(latest.Entries) {
		switch {
		case entry.Kind == ext.EntryPrompt && !entry.Midway:
			return ""
		case entry.Tool != nil:
			return oneLine(entry.Tool.Title)
		case entry.Kind == ext.EntryMessage:
			return oneLine(entry.Text)
		}
	}
	return ""
}
