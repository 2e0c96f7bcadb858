package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
)

func (a *App) routeTrust() {
	ext.Handle(a.router, ext.TrustShow, func(ctx context.Context, _ ext.None) (ext.Trust, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return ext.Trust{}, err
		}
		return trustIn(scope)
	})
	ext.Handle(a.router, ext.TrustGrant, func(ctx context.Context, shown ext.TrustRef) (ext.Trust, error) {
		return a.changeTrust(ctx, func(scope settings.Scope) error { return settings.Grant(scope, shown.Digest) })
	})
	ext.Handle(a.router, ext.TrustRevoke, func(ctx context.Context, _ ext.None) (ext.Trust, error) {
		return a.changeTrust(ctx, settings.Revoke)
	})
}

func (a *App) changeTrust(ctx context.Context, change func(settings.Scope) error) (ext.Trust, error) {
	scope, err := a.scope(ctx)
	if err != nil {
		return ext.Trust{}, err
	}
	if err := change(scope); err != nil {
		return ext.Trust{}, err
	}
	// The standing notices have changed.
	ext.Reset.Publish(a.Clients, ext.None{})
	return trustIn(scope)
}

func trustIn(scope settings.Scope) (ext.Trust, error) {
	loaded, err := settings.Load(scope)
	return scope.WithAgentFiles(loaded.Trust), err
}
