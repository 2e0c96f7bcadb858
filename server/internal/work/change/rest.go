package change

import (
	"context"
	"fmt"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/prompt"
)

// An agent that is alive can write, so a turn that has been taken in goes on resting until its agent ends. It keeps its
// last snapshot, and hears of our writes and of editors' saves. What else changes meanwhile is the user's, but for the
// stretches in which the session has seen its agent at work.

const lateCheck = "late"

func lateText(net []journal.Move) string {
	return fmt.Sprintf("The agent was still at work after its turn had ended, when these changed: %s. "+
		"An edit that another program made at that moment cannot be told from the agent's.", prompt.Listed(journal.Paths(net)))
}

// TakeInSince gives a resting session's review what has changed since a time. From then on it knows the files exactly.
func (m *Manager) TakeInSince(ctx context.Context, view ext.Session, since time.Time) error {
	if m.hasOpenTurn(view.ID) {
		return nil
	}
	t := guarded(m, func() *Turn { return m.resting[view.ID] })
	if t == nil {
		first, err := m.Begin(ctx, view, 0)
		if err != nil {
			return err
		}
		return first.End(ctx, "")
	}
	// A turn that writes there takes in all that changes, and this one could not tell that turn's edits from its own.
	if m.writers.Held(t.Root) {
		return nil
	}
	t.capturing.Lock()
	defer t.capturing.Unlock()
	defer m.lookSoon(ctx, t.at)
	return t.capture(ctx, "", since.UnixNano())
}

// EndRest follows the end of a session's agent.
func (m *Manager) EndRest(session string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.resting[session] != nil {
		delete(m.resting, session)
		m.Snapshots.Release(session)
	}
}

// Guard takes a snapshot for a turn that is to change nothing. The function that it returns lists what has changed all
// the same, and records a step that undoes it.
func (m *Manager) Guard(ctx context.Context, view ext.Session) (func(context.Context) (ext.UndoStep, error), error) {
	at, err := m.Checkouts.At(ctx, view.Dir)
	if err != nil {
		return nil, err
	}
	// Not Start, which could drop files from the snapshots of a writing turn that runs beside this one.
	first, second := view.ID+" before", view.ID+" after"
	before, err := m.Snapshots.Latest(ctx, at, first)
	return func(ctx context.Context) (ext.UndoStep, error) {
		defer m.Snapshots.Release(first)
		defer m.Snapshots.Release(second)
		after, err := m.Snapshots.Latest(ctx, at, second)
		if err != nil {
			return ext.UndoStep{}, err
		}
		return m.recordDrift(ctx, at, view, before, after)
	}, err
}

func (m *Manager) recordDrift(ctx context.Context, at *checkout.Checkout, view ext.Session, before, after snapshot.Moment) (ext.UndoStep, error) {
	drift, err := m.Snapshots.Compare(ctx, at, before, after, always)
	if err != nil || len(drift.Paths) == 0 {
		return ext.UndoStep{}, err
	}
	p := &journal.Plan{Checkout: at}
	p.Kind, p.Title, p.ByName = ext.UndoTurn, "Changes during a read-only turn of "+view.ID, true
	for _, path := range drift.Paths {
		p.Writes = append(p.Writes, journal.Move{Path: path, Before: drift.Before[path], After: drift.After[path]})
		p.NoteOutside(path, drift.Outside[path])
	}
	err = m.Store.Update(ctx, "turn/drift", p.Record)
	return p.View(), err
}
