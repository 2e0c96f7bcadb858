package golang

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

const moduleFile = "go.mod"

func (l *language) Checks(w *coverage.Workspace, file string) bool {
	return w.Settings.Allows(framework) && (l.IsSource(file) || isModuleFile(file)) && !unseen(file)
}

func isModuleFile(file string) bool {
	return path.Base(file) == moduleFile || path.Base(file) == "go.sum"
}

// Check compiles and vets the changed packages and those that import them, with their tests.
func (l *language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string, next []coverage.Target,
) (bool, []coverage.Failure, error) {
	if !w.Has("go") {
		return false, nil, nil
	}
	modules := map[string][]string{}
	for _, file := range changed {
		// The root may itself lie in a module.
		dir, _ := w.Nearest(file, moduleFile)
		modules[dir] = append(modules[dir], file)
	}
	checked := false
	var faults []coverage.Failure
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		t, err := toolchainIn(ctx, w, dir)
		if err != nil || !strings.HasSuffix(t.GOMOD, moduleFile) || !t.atLeast(21) {
			continue
		}
		checked = true
		found, err := l.checkModule(ctx, w, t.project(w, dir, nil), modules[dir], next)
		if exit, refused := errors.AsType[*proc.ExitError](err); refused {
			found = diagnostics(w.Abs(dir), path.Join(dir, moduleFile), cmp.Or(exit.Stderr, exit.Error()))
		} else if err != nil {
			return checked, faults, err
		}
		faults = append(faults, found...)
	}
	return checked, faults, nil
}

func (l *language) checkModule(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, changed []string, next []coverage.Target,
) ([]coverage.Failure, error) {
	o, err := l.prepare(ctx, w, p, []string{allPackages}, next)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.dir)
	affected := o.affected(changed)
	// With the overlay, the tests find in the cache what is built here.
	complaints, err := o.vet(ctx, affected, o.flags()...)
	if err != nil {
		return nil, err
	}
	if len(complaints) == 0 {
		return missingMains(affected), nil
	}
	return o.faults(ctx, affected)
}

// faults gives the errors on the user's own text, and all of them, so that ten old ones hide no new one.
func (o *overlay) faults(ctx context.Context, affected []*localPackage) ([]coverage.Failure, error) {
	listed, err := listPackages(ctx, o.w, o.p, "-gcflags=-e", "-deps", "-export", allPackages)
	if err != nil {
		return nil, err
	}
	var faults []coverage.Failure
	broken := map[string]bool{}
	for _, pkg := range listed {
		if pkg.Error == nil {
			continue
		}
		broken[plainPath(pkg.ImportPath)] = true
		broken[pkg.ForTest] = true
		output := strings.TrimPrefix(pkg.Error.Pos+": "+pkg.Error.Err, ": ")
		faults = append(faults, diagnostics(o.w.Abs(o.p.Dir), cmp.Or(pkg.Dir, o.p.Dir), output)...)
	}
	compiled := slices.DeleteFunc(affected, func(pkg *localPackage) bool { return o.needs(pkg, broken) })
	complaints, err := o.vet(ctx, compiled)
	for _, text := range complaints {
		faults = append(faults, diagnostics(o.w.Abs(o.p.Dir), o.p.Dir, text)...)
	}
	return append(faults, missingMains(compiled)...), err
}

var mainFunction = regexp.MustCompile(`(?m)^\s*func\s+main\s*\(`)

// missingMains finds what otherwise only linking the programs would.
func missingMains(packages []*localPackage) (faults []coverage.Failure) {
	declares := func(u *unit) bool { return u.variant == packageVariant && mainFunction.Match(u.content) }
	for _, pkg := range packages {
		if pkg.Name == "main" && len(pkg.GoFiles) > 0 && !slices.ContainsFunc(pkg.units, declares) {
			faults = append(faults, coverage.Failure{File: pkg.Dir, Message: "function main is undeclared in the main package"})
		}
	}
	return faults
}
