package session

import (
	"context"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
)

// namedChanges is how many files a notice names before it only counts.
const namedChanges = 5

// guardReadOnly returns a function that tells the user if a read-only turn did not leave the files as they were.
// In the sandbox it could not have been the agent, so nothing is checked there.
func (s *Session) guardReadOnly(ctx context.Context, t *running) (check func()) {
	if !t.began.ReadOnly() {
		return func() {}
	}
	scope := s.Scope()
	if loaded, err := settings.Load(scope); err == nil {
		if _, missing := findSandbox(loaded, scope.Env); missing == nil {
			return func() {}
		}
	}
	warn := func(format string, args ...any) {
		t.writer.Notice(ext.Notice{Level: ext.LevelWarning, Text: fmt.Sprintf(format, args...)})
	}
	compare, err := s.m.Checkouts.Guard(ctx, scope.Dir, s.id)
	if err != nil && ctx.Err() == nil {
		warn("Cannot check that this turn changes nothing: %v", err)
	}
	return func() {
		if err != nil {
			return
		}
		drift, err := compare(context.WithoutCancel(t.ctx))
		names := strings.Join(drift.Paths[:min(len(drift.Paths), namedChanges)], ", ")
		if len(drift.Paths) > namedChanges {
			names += fmt.Sprintf(" and %d more", len(drift.Paths)-namedChanges)
		}
		if err != nil {
			warn("Cannot check that this turn changed nothing: %v", err)
		} else if names != "" {
			warn("Files changed during this turn in %s mode: %s. Unless you or another session did that, the agent broke the mode. "+
				"The snapshot %.12s has them as they were.", t.began, names, drift.Before)
		}
	}
}
