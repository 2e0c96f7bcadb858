package session

import (
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/prompt"
)

// sandboxOf returns the workspace that an agent was started in, or nil if it has no sandbox.
func (m *Manager) sandboxOf(agent *link) *workspace.Workspace {
	m.mu.Lock()
	defer m.mu.Unlock()
	return agent.credential.space
}

// renewSandbox comes before each prompt.
func (s *Session) renewSandbox(agent *link) error {
	started := s.m.sandboxOf(agent)
	if started == nil {
		return nil
	}
	select {
	case agent.credential.prompted <- struct{}{}:
	default:
	}
	space, err := s.m.Spaces.Open(started.Scope, started.Policy)
	if err != nil {
		return err
	}
	space.Guest = started.Guest
	return space.Renew()
}

// newsOfStash returns a prompt for an agent that has left a stash. If it has had that already, the user is told instead.
func (s *Session) newsOfStash(t *Turn, agent *link) string {
	space := s.m.sandboxOf(agent)
	if space == nil || !space.HasStash() {
		return ""
	}
	if t.toldOfStash = !t.toldOfStash; t.toldOfStash {
		return prompt.Render("stash", nil)
	}
	t.Notice(warning("The agent has left edits in a stash of its own, which is not kept. Any of yours among them show in the review as " +
		"removed: rejecting those hunks, or `lanehand undo`, brings them back."))
	if err := space.DropStash(); err != nil {
		s.m.Log.Warn("cannot drop an agent's stash", zap.Error(err))
	}
	return ""
}

// notePrivateCommit corrects what an agent may well say, which is that it has committed.
func (s *Session) notePrivateCommit(t *Turn, agent *link) {
	if space := s.m.sandboxOf(agent); space != nil && s.Task() == "" && space.HasCommitted() {
		t.Notice(ext.Notice{Level: ext.LevelInfo, Text: "The agent's own commit stays in its sandbox. Its changes are in the review, and not on your branch."})
	}
}

// followTool has the agent's git see at once what one of our tools has committed.
func (s *Session) followTool() {
	s.mu.Lock()
	agent := s.link
	s.mu.Unlock()
	if agent == nil {
		return
	}
	if space := s.m.sandboxOf(agent); space != nil {
		_ = space.Tend() // its tender reports the same
	}
}
