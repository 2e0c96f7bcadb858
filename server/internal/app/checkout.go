package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/session"
)

// turnSnapshots joins sessions to checkouts.
type turnSnapshots struct{ *App }

func (turnSnapshots) BeginTurn(context.Context, session.TurnStart) (func(context.Context, ext.Outcome, string) error, error) {
	return func(context.Context, ext.Outcome, string) error { return nil }, nil
}

func (turnSnapshots) Reviewable(string, string) (int, bool) { return 0, false }
