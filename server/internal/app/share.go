package app

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/work/share"
	"lanehand/server/secret"
)

const shareAfter = 200 * time.Millisecond

func (a *App) routeSharing() {
	ext.Handle(a.router, ext.SharedPlans, func(ctx context.Context, _ ext.None) ([]ext.SharedPlan, error) {
		loaded, err := a.settings(ctx)
		if err != nil {
			return nil, err
		}
		return share.Read(loaded.ProjectDir, a.author(ctx))
	})
	writer := &share.Writer{}
	a.tasks.Follow(shareAfter, func(ctx context.Context, board *task.Board) {
		scope, err := a.scope(ctx)
		if err != nil || scope.Origin != "" {
			return
		}
		loaded, err := settings.Load(scope)
		if err != nil || !loaded.Tasks.SharePlan {
			return
		}
		if writer.Project != loaded.ProjectDir {
			writer = a.planWriter(ctx, loaded.ProjectDir)
		}
		if err := writer.Write(board); err != nil {
			a.Log.Warn("cannot share the plan", zap.Error(err))
			ext.Notified.Publish(a.Clients, ext.Notice{Level: ext.LevelWarning, Text: "Cannot write the shared plan: " + err.Error()})
		}
	})
}

func (a *App) planWriter(ctx context.Context, project string) *share.Writer {
	return &share.Writer{
		Author: a.author(ctx), Project: project, Backups: filepath.Join(a.Place.StateDir(), "replaced-plans"),
		Redact: func(text string) string { return secret.Redact(text, ext.CallerOf(ctx).Env) },
		// Reported as a save, so that an agent at work in this checkout is not taken to have written it.
		Wrote: func(path string, before, after []byte) {
			save := ext.Save{Path: path, After: base64.StdEncoding.EncodeToString(after)}
			if before != nil {
				save.Before = new(base64.StdEncoding.EncodeToString(before))
			}
			_ = a.changes.Saved(ctx, save)
		},
	}
}

func (a *App) author(ctx context.Context) share.Author {
	name, email := git.Open(a.Place, ext.CallerOf(ctx).Env).Identity(ctx)
	return share.NewAuthor(name, email, a.home.Clone)
}
