package coverage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lanehand/server/proc"
)

// Debuggable is a Language that knows the command for a debugger to start.
type Debuggable interface {
	// Alone builds a test if it must, and says how to run it alone, with no recorder and no time limit.
	Alone(ctx context.Context, w *Workspace, p Project, test Test) (Solo, error)
}

// Solo is how one test is run for a debugger.
type Solo struct {
	// Cmd is not wrapped, and its Env has only what is to be added.
	proc.Cmd
	// Folder is outside the checkout, and has what was built for the test.
	Folder string
	// Gate is set if a debugger is to attach at a loopback port, for which PortMark stands in Cmd and here. The test
	// makes this file when it is ready, and waits until the caller has removed it.
	Gate string
	// Aliases gives, for the absolute path of each source, the relative one by which the compiled code knows it.
	Aliases map[string]string
}

// PortMark stands for a port that the caller is to choose.
const PortMark = "{port}"

// Alone says how to run one test of a framework. See Debuggable.
func (e *Engine) Alone(ctx context.Context, w *Workspace, framework string, test Test) (Solo, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return Solo{}, err
	}
	detected, err := q.detect()
	q.end()
	if err != nil {
		return Solo{}, err
	}
	for _, p := range detected.projects {
		language, debuggable := p.language.(Debuggable)
		if debuggable && p.Framework == framework && slices.Contains(p.TestFiles, test.File) {
			solo, err := language.Alone(ctx, w, p.Project, test)
			solo.Folder = w.Scratch
			return solo, err
		}
	}
	for _, b := range detected.blocked {
		if b.Framework == framework {
			return Solo{}, errors.New(b.problem)
		}
	}
	return Solo{}, fmt.Errorf("%s cannot be run alone", test.ID())
}
