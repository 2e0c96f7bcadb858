package app

import (
	"context"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
)

func (a *App) routePermissions() {
	ext.Handle(a.router, ext.SettingsPage, func(ctx context.Context, ref ext.SettingsRef) (ext.SettingsForm, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return ext.SettingsForm{}, err
		}
		return settings.Form(scope, ref.Scope)
	})
	ext.Handle(a.router, ext.SettingsSet, func(ctx context.Context, change ext.SettingChange) (ext.SettingsForm, error) {
		return a.changeSettings(ctx, change.Scope, func(scope settings.Scope) error { return settings.Set(scope, change) })
	})
	ext.Handle(a.router, ext.SettingsAddServer, func(ctx context.Context, server ext.NewServer) (ext.SettingsForm, error) {
		return a.changeSettings(ctx, server.Scope, func(scope settings.Scope) error { return settings.AddServer(scope, server) })
	})
	ext.Handle(a.router, ext.DecisionList, func(_ context.Context, stretch ext.DecisionRange) ([]ext.Decision, error) {
		if _, err := a.sessions.Get(stretch.Session); err != nil && stretch.Session != "" {
			return nil, err
		}
		return a.sessions.History.List(stretch)
	})
	ext.Handle(a.router, ext.GrantList, func(context.Context, ext.None) ([]ext.Grant, error) { return a.grants(), nil })
	ext.Handle(a.router, ext.GrantForget, func(ctx context.Context, ref ext.GrantRef) ([]ext.Grant, error) {
		if err := a.sessions.Grants.Forget(ctx, ref.ID); err != nil {
			return nil, err
		}
		ext.SettingsChanged.Publish(a.Clients, ext.None{})
		return a.grants(), nil
	})
}

func (a *App) changeSettings(ctx context.Context, which ext.SettingsScope, change func(settings.Scope) error) (ext.SettingsForm, error) {
	scope, err := a.scope(ctx)
	if err == nil {
		err = change(scope)
	}
	if err != nil {
		return ext.SettingsForm{}, err
	}
	ext.SettingsChanged.Publish(a.Clients, ext.None{})
	return settings.Form(scope, which)
}

func (a *App) grants() []ext.Grant {
	return slices.DeleteFunc(a.sessions.Grants.List(), func(grant ext.Grant) bool {
		s, err := a.sessions.Get(grant.Session)
		return err == nil && s.View().State == ext.SessionClosed
	})
}
