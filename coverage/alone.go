package coverage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"lanehand/server/proc"
)

// Debuggable is a Language that knows the command for a debugger to start.
type Debuggable interface {
	// Alone builds a test if it must, and returns the command that runs it alone, with no recorder and no time limit.
	// The command is not wrapped, and its Env has only what is to be added.
	Alone(ctx context.Context, w *Workspace, p Project, test Test) (proc.Cmd, error)
}

// PortMark, in the command of Alone, says that the test waits at a loopback port for a debugger to attach. The caller
// puts the port in its place.
const PortMark = "{port}"

// Gate names the file that such a test then waits for, so that it passes no breakpoint before that is set.
func Gate(scratch string) string { return filepath.Join(scratch, "attached-"+PortMark) }

// Alone returns the command that runs one test of a framework. See Debuggable.
func (e *Engine) Alone(ctx context.Context, w *Workspace, framework string, test Test) (proc.Cmd, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return proc.Cmd{}, err
	}
	detected, err := q.detect()
	q.end()
	if err != nil {
		return proc.Cmd{}, err
	}
	for _, p := range detected.projects {
		language, debuggable := p.language.(Debuggable)
		if debuggable && p.Framework == framework && slices.Contains(p.TestFiles, test.File) {
			return language.Alone(ctx, w, p.Project, test)
		}
	}
	for _, b := range detected.blocked {
		if b.Framework == framework {
			return proc.Cmd{}, errors.New(b.problem)
		}
	}
	return proc.Cmd{}, fmt.Errorf("%s cannot be run alone", test.ID())
}
