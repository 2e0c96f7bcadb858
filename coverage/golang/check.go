package golang

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// Check compiles the module and its tests, and vets the untested packages: an edit that no test reaches can fail either.
func (l *language) Check(ctx context.Context, w *coverage.Workspace, p coverage.Project, untested []string, r coverage.Reporter) error {
	// With the overlay, what the tests have just built is in the cache.
	o, err := l.prepare(ctx, w, p, []string{allPackages})
	if _, refused := errors.AsType[*proc.ExitError](err); refused {
		r.Broken(path.Join(p.Dir, "go.mod"), coverage.Failure{Message: err.Error()})
		return nil
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(o.dir)
	failed, err := compile(ctx, w, p, "-overlay="+o.manifest())
	if len(failed) > 0 {
		failed, err = compile(ctx, w, p)
	}
	for _, pkg := range failed {
		failure := buildFailure(w.Abs(p.Dir), strings.TrimPrefix(pkg.Error.Pos+": "+pkg.Error.Err, ": "))
		r.Broken(cmp.Or(failure.File, pkg.Dir, p.Dir), failure)
	}
	if err != nil || len(failed) > 0 {
		return err
	}
	return o.vet(ctx, untested, r)
}

// vet builds tests without running them, which applies just the checks that this toolchain and the user's flags ask for.
func (o *overlay) vet(ctx context.Context, dirs []string, r coverage.Reporter) error {
	var packages []string
	for _, pkg := range o.packages {
		if pkg.Module.GoMod == o.p.Detail.(*toolchain).GOMOD && slices.Contains(dirs, o.w.Rel(pkg.Dir)) {
			packages = append(packages, pattern(o.w, o.p, pkg.Dir))
		}
	}
	if len(packages) == 0 {
		return nil
	}
	// The second attempt gives the errors on the user's own text.
	var output buildOutput
	for _, flags := range [][]string{o.flags(), nil} {
		var err error
		output, err = stream(ctx, goTest(o.w, o.p, packages, append(flags, "-c", "-o", os.DevNull)...), nil)
		if _, failed := output[""]; err != nil || !failed {
			return err
		}
	}
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(output)) {
		all.WriteString(output[name])
	}
	failure := buildFailure(o.w.Abs(o.p.Dir), all.String())
	r.Broken(cmp.Or(failure.File, o.p.Dir), failure)
	return nil
}

// compile returns the packages that fail to build.
func compile(ctx context.Context, w *coverage.Workspace, p coverage.Project, flags ...string) ([]*listedPackage, error) {
	listed, err := listPackages(ctx, w, p, slices.Concat(flags, []string{"-deps", "-export", allPackages})...)
	return slices.DeleteFunc(listed, func(pkg *listedPackage) bool { return pkg.Error == nil }), err
}
