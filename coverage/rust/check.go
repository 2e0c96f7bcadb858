package rust

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/usual"
	"lanehand/server/proc"
)

func (l *language) Checks(w *coverage.Workspace, file string) bool {
	if !w.Settings.Records(Framework) || !l.IsSource(file) && path.Base(file) != manifestFile {
		return false
	}
	dir, found := w.Nearest(file, manifestFile)
	return found && !usual.IsSample(dir) && recordable(w, dir)
}

// Check builds each changed workspace with its tests.
func (*language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string, _ []coverage.Target,
) (bool, []coverage.Failure, error) {
	var asked, built []string
	var faults []coverage.Failure
	for _, file := range changed {
		dir, _ := w.Nearest(file, manifestFile)
		if !w.Has("cargo") || slices.Contains(asked, dir) {
			continue
		}
		asked = append(asked, dir)
		c, err := describe(ctx, w, dir)
		if err != nil || slices.Contains(built, c.Root) {
			continue
		}
		built = append(built, c.Root)
		found, err := check(ctx, w, c)
		if err != nil {
			return true, faults, err
		}
		faults = append(faults, found...)
	}
	return len(built) > 0, faults, nil
}

func check(ctx context.Context, w *coverage.Workspace, c *cargo) ([]coverage.Failure, error) {
	b, err := openBuild(ctx, w, c)
	if err != nil {
		return nil, err
	}
	defer b.close()
	err = b.compile(ctx, "--no-run", "--quiet")
	if exit, refused := errors.AsType[*proc.ExitError](err); refused {
		complaint, _, _ := strings.Cut(exit.Stderr[max(0, strings.Index(exit.Stderr, "error")):], "\n")
		fault := coverage.Failure{File: path.Join(c.dir, manifestFile), Message: cmp.Or(complaint, exit.Error()), Output: exit.Stderr}
		return []coverage.Failure{fault}, nil
	}
	return b.faults, err
}
