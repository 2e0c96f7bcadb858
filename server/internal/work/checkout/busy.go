package checkout

import (
	"slices"

	ext "lanehand/protocol-ext"
)

// Occupy keeps a session's review busy until release is called.
func (m *Manager) Occupy(session string) (release func()) {
	defer m.lock()()
	m.occupied[session] = true
	return func() {
		defer m.lock()()
		delete(m.occupied, session)
		m.publish(m.changes[session])
	}
}

// busy reports whether the change is not the user's to judge now.
func (m *Manager) busy(c *change) bool { return m.atWork(c) || m.occupied[c.ID] }

// atWork reports whether the agent is at work on the change.
func (m *Manager) atWork(c *change) bool {
	if c.Desk != nil {
		return c.Desk.Held
	}
	t := m.turns[c.Session]
	if t == nil || t.Watched {
		return false
	}
	return !c.AdHoc || slices.ContainsFunc(c.Comments, func(note comment) bool { return note.awaits(t.Session, t.Number) })
}

// open refuses work on a change that the agent is busy with, or that is not the one that the user saw.
func (m *Manager) open(c *change, revision int) error {
	if c.Desk != nil && c.Desk.Held {
		return ext.Errorf(ext.Conflict, "%s has gone back to its agent; wait for it, or if it has failed, run `lanehand task retry %[1]s`", c.ID)
	}
	if m.busy(c) {
		return ext.Errorf(ext.Conflict, "%s is still working; wait, or stop it with `lanehand session cancel %[1]s`", c.Session)
	}
	if revision != 0 && revision != c.Revision {
		return ext.Errorf(ext.Conflict, "the review has changed since you saw it (revision %d, now %d); look at it again", revision, c.Revision)
	}
	return nil
}
