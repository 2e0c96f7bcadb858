//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/all"
	"lanehand/server/proc"
)

// bench is a scratch copy of a project, after one full run.
type bench struct {
	options
	ctx     context.Context
	scratch string
	w       *coverage.Workspace
	// selector holds that run's coverage. Runs that establish the truth go through another engine, and leave it alone.
	selector, runner *coverage.Engine
	baseline         []coverage.State
	// failing has the ids that fail without any fault.
	failing  map[string]bool
	cleanups []func()
}

func newBench(ctx context.Context, folder, scratch string, o options) (*bench, error) {
	scratch, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return nil, err
	}
	b := &bench{
		options: o, ctx: ctx, scratch: scratch, failing: map[string]bool{},
		w:        &coverage.Workspace{Root: filepath.Join(scratch, "project"), Scratch: filepath.Join(scratch, "tmp"), Settings: o.settings},
		selector: coverage.Open(filepath.Join(scratch, "selector"), all.Languages()...),
		runner:   coverage.Open(filepath.Join(scratch, "runner"), all.Languages()...),
	}
	if err := errors.Join(os.CopyFS(b.w.Root, os.DirFS(folder)), os.Mkdir(b.w.Scratch, 0o700)); err != nil {
		return nil, err
	}
	if b.baseline, err = b.run(b.selector, coverage.Selection{}); err != nil {
		return nil, err
	}
	for _, test := range b.baseline {
		if test.Status == coverage.Failed {
			b.failing[test.ID()] = true
		}
	}
	if len(b.failing) == len(b.baseline) {
		return nil, errors.New("no test passes in " + folder + firstFailure(b.baseline))
	}
	return b, nil
}

func firstFailure(tests []coverage.State) string {
	if len(tests) == 0 {
		return ""
	}
	return ": " + tests[0].Failure.Message
}

func (b *bench) run(engine *coverage.Engine, s coverage.Selection) ([]coverage.State, error) {
	s.Specs = b.specs
	outcome, err := engine.Run(b.ctx, b.w, s, func(coverage.Event) {})
	if err != nil {
		return nil, err
	}
	if len(outcome.Tests) == 0 && len(outcome.Problems) > 0 {
		return nil, errors.New(strings.Join(outcome.Problems, "; "))
	}
	return outcome.Tests, nil
}

// command runs another tool in the project. Failing tests are no error, but a tool that does not start is.
func (b *bench) command(argv []string, file string) error {
	argv = slices.Clone(argv)
	for i, word := range argv {
		argv[i] = strings.ReplaceAll(word, "{file}", file)
	}
	// Like ours, it is started with a keeper, which also ends a run that hangs on a fault.
	ctx, cancel := context.WithTimeout(b.ctx, 15*b.settings.Timeout)
	defer cancel()
	err := coverage.Exec(ctx, b.w.Command(".", argv...))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && (exit.Code == 1 || exit.Code == cargoFailed) && (file != "" || len(b.failing) > 0) {
		return nil
	}
	return err
}

// cargoFailed is the status with which Cargo reports a failing test.
const cargoFailed = 101
