package rust

import (
	"context"
	"fmt"
	"os"
	"slices"

	"lanehand/coverage"
)

func (*language) Alone(ctx context.Context, w *coverage.Workspace, p coverage.Project, wanted coverage.Test) (coverage.Solo, error) {
	b, err := openBuild(ctx, w, p.Detail.(*cargo))
	if err != nil {
		return coverage.Solo{}, err
	}
	defer b.close()
	r := &run{build: b}
	tests, err := r.list(ctx)
	if err != nil {
		return coverage.Solo{}, err
	}
	if len(b.faults) > 0 {
		return coverage.Solo{}, fmt.Errorf("it does not build:\n%s", b.faults[0].Output)
	}
	at := slices.IndexFunc(tests, func(t test) bool { return t.ID() == wanted.ID() && t.program != nil })
	if at < 0 {
		return coverage.Solo{}, fmt.Errorf("%s has no program to debug; copy an example in documentation into a #[test]", wanted.ID())
	}
	t := tests[at]
	if t.filter == "" {
		return coverage.Solo{Cmd: t.program.command(os.DevNull)}, nil
	}
	return coverage.Solo{Cmd: t.program.command(os.DevNull, "--exact", t.filter, "--nocapture", "--include-ignored")}, nil
}
