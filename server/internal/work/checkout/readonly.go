package checkout

import (
	"context"
)

// Drift is what changed in a checkout during a turn that was to change nothing.
type Drift struct {
	Paths []string
	// Before is the snapshot from the turn's start. It stays pinned if anything changed.
	Before string
}

// Guard takes a snapshot for a read-only turn, and returns a function that compares the files with it.
func (m *Manager) Guard(ctx context.Context, dir, session string) (func(context.Context) (Drift, error), error) {
	s, err := m.site(ctx, dir)
	if err != nil {
		return nil, err
	}
	// Not TakeBase: that could drop files from the snapshots of a writing turn that runs beside this one.
	before, err := s.camera.Take(ctx, s.repo(ctx))
	return func(ctx context.Context) (Drift, error) {
		after, err := s.camera.Take(ctx, s.repo(ctx))
		if err != nil || after.Commit == before.Commit {
			return Drift{}, err
		}
		difference, err := s.repo(ctx).Diff(ctx, before.Commit, after.Commit)
		if err != nil || len(difference.Paths()) == 0 {
			return Drift{}, err
		}
		return Drift{difference.Paths(), before.Commit}, s.repo(ctx).Pin(ctx, map[string]string{"read-only/" + session: before.Commit})
	}, err
}
