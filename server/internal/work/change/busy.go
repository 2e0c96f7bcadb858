package change

import (
	"cmp"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Occupy keeps a session's review busy beyond the end of a round, for its checks and further rounds.
func (m *Manager) Occupy(session string) (release func()) {
	m.guard(func() { m.occupied[session] = true })
	return func() {
		m.guard(func() { delete(m.occupied, session) })
		m.publish(m.known(session))
	}
}

// busy says why the review is not the user's to judge now, or returns nil.
func (m *Manager) busy(c *change) error { return cmp.Or(m.underway(c.ref()), m.source(c).atWork(c)) }

// underway refuses a review that is being committed, or whose task's landing is being undone.
func (m *Manager) underway(ref Ref) error {
	if t := m.Board.Now().Task(ref.ID); t != nil && t.Landing != "" {
		return task.Underway(t.ID, t.Landing)
	}
	if guarded(m, func() bool { return m.claimed[ref.ID] }) {
		return task.Underway(ref.ID, beingCommitted)
	}
	return nil
}

// open refuses work on a review that is busy, or that is not the one that the user saw.
func (m *Manager) open(c *change, revision int) error {
	if err := m.busy(c); err != nil {
		return err
	}
	if revision != 0 && revision != c.Revision {
		return ext.Errorf(ext.Conflict, "the review has changed since you saw it (revision %d, now %d); look at it again",
			revision, c.Revision)
	}
	return nil
}

func (m *Manager) inTurn(c *change) error {
	if guarded(m, func() bool { return m.turns[c.ID] != nil || m.occupied[c.ID] }) {
		return stillWorking(c.Session)
	}
	return nil
}

func (m *Manager) answeringComments(c *change) error {
	t := m.turnOf(c.Session)
	if t != nil && slices.ContainsFunc(c.Comments, t.answers) {
		return stillWorking(c.Session)
	}
	return nil
}

func stillWorking(session string) error {
	return ext.Errorf(ext.Conflict, "%s is still working; wait, or stop it with `lanehand session cancel %[1]s`", session)
}
