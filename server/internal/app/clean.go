package app

import (
	"context"
	"errors"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

func (a *App) clean(ctx context.Context) (cleaned ext.Cleaned, err error) {
	err = a.changes.Clean(ctx, func() (err error) {
		cleaned, err = a.tasks.Clean(ctx)
		return err
	})
	if err != nil {
		return cleaned, err
	}
	env := ext.CallerOf(ctx).Env
	cleaned.Kept, err = git.Open(a.Place, env).Pins(ctx, "")
	return cleaned, errors.Join(err, a.tests.DropCaches(env), a.spaces.DropLayers(env))
}
