package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/secret"
)

// kept has the methods through which an agent gives us text that is stored or committed.
var kept = []string{
	ext.TaskReport.Name, ext.TaskAsk.Name, ext.TaskFile.Name, ext.FindingAdd.Name, ext.VcsCommit.Name, ext.ManagerPropose.Name, ext.ManagerAsk.Name,
}

// hideSecrets comes after all routes are set.
func (a *App) hideSecrets() {
	for _, method := range kept {
		handler := a.router[method]
		a.router[method] = func(ctx context.Context, params []byte) (any, error) {
			return handler(ctx, []byte(secret.Hide(string(params))))
		}
	}
}
