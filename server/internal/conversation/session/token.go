package session

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/secret"
)

// credential is what a token stands for. It belongs to the manager's lock.
type credential struct {
	session *Session
	// unowned is the caller while a spare agent holds the token.
	unowned ext.Caller
	// These are set once the agent has been started in a sandbox. prompted wakes its tender.
	space             *workspace.Workspace
	revoked, prompted chan struct{}
	// ended is set once its agent is known not to run. One in a terminal may outlast its token.
	ended bool
}

// Authenticate returns the caller that a token stands for.
func (m *Manager) Authenticate(token string) (ext.Caller, error) {
	m.mu.Lock()
	var found credential
	stored, known := m.tokens[hashOf(token)]
	if known {
		secret.Learn(token) // that of a terminal session may be from an earlier daemon
		found = *stored
	}
	m.mu.Unlock()
	if !known {
		return ext.Caller{}, ext.Errorf(ext.Forbidden, "the token belongs to no running session of this repository")
	}
	if found.session == nil {
		return found.unowned, nil
	}
	found.session.mu.Lock()
	defer found.session.mu.Unlock()
	return found.session.agentCaller(), nil
}

// agentCaller is the session's agent as a caller. The caller of this method holds the lock.
func (s *Session) agentCaller() ext.Caller {
	role := ext.RoleAgent
	if s.record.Manager {
		role = ext.RoleManager
	}
	return ext.Caller{Role: role, Session: s.id, Dir: s.record.Dir, Env: s.caller.Env}
}

func (m *Manager) issue(owner *Session, unowned ext.Caller) (string, *credential) {
	token, issued := rand.Text(), &credential{session: owner, unowned: unowned}
	secret.Learn(token)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tokens[hashOf(token)] = issued
	return token, issued
}

// revoke follows the end of the agent that a token was for.
func (m *Manager) revoke(token string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if held := m.tokens[hashOf(token)]; held != nil {
		held.ended = true
	}
	m.forget(hashOf(token))
	secret.Forget(token)
}

func hashOf(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// forget ends what a token's hash stands for. The caller holds the lock.
func (m *Manager) forget(hash string) {
	if held := m.tokens[hash]; held != nil && held.revoked != nil {
		close(held.revoked)
	}
	delete(m.tokens, hash)
}
