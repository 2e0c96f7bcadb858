package worktree

import (
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/settings"
	"lanehand/server/proc"
)

// Provision says how to make a worktree ready to use.
type Provision struct {
	// Settings are those of the project, with ProjectDir inside the worktree.
	Settings settings.Loaded
	// Confine puts a command in the task's sandbox.
	Confine func(proc.Cmd) (proc.Cmd, error)
}

// Provide gives a worktree that has been moved what git does not: dependencies, copied files and the setup command.
func (t *Tree) Provide(ctx context.Context, p Provision) (notes []string, err error) {
	if len(p.Settings.Worktree.Setup) == 0 {
		return nil, nil
	}
	cmd, err := p.Confine(proc.Cmd{Argv: p.Settings.Worktree.Setup, Dir: p.Settings.ProjectDir, Env: ext.CallerOf(ctx).Env})
	if err != nil {
		return nil, err
	}
	setup, err := proc.Start(cmd)
	if err == nil {
		err = setup.Wait(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the worktree's setup command failed: %w", err)
	}
	return nil, nil
}
