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

// Check compiles each changed module with its tests, and vets the changed packages and those that import them.
func (l *language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string,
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
		found, err := l.checkModule(ctx, w, t.project(w, dir, nil), modules[dir])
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
	ctx context.Context, w *coverage.Workspace, p coverage.Project, changed []string,
) ([]coverage.Failure, error) {
	// With the overlay, what the tests have just built is in the cache.
	o, err := l.prepare(ctx, w, p, []string{allPackages})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.dir)
	failed, err := compile(ctx, w, p, "-overlay="+o.manifest())
	if len(failed) > 0 {
		// This gives the errors on the user's own text, and all of them, so that ten old ones hide no new one.
		failed, err = compile(ctx, w, p, "-gcflags=-e")
	}
	if err != nil {
		return nil, err
	}
	var faults []coverage.Failure
	broken := map[string]bool{}
	for _, pkg := range failed {
		broken[plainPath(pkg.ImportPath)] = true
		broken[pkg.ForTest] = true
		output := strings.TrimPrefix(pkg.Error.Pos+": "+pkg.Error.Err, ": ")
		faults = append(faults, diagnostics(w.Abs(p.Dir), cmp.Or(pkg.Dir, p.Dir), output)...)
	}
	affected := o.affected(changed, broken)
	for _, pkg := range affected {
		if pkg.lacksMain() {
			faults = append(faults, coverage.Failure{File: pkg.Dir, Message: "function main is undeclared in the main package"})
		}
	}
	found, err := o.vet(ctx, affected)
	return append(faults, found...), err
}

var mainFunction = regexp.MustCompile(`(?m)^\s*func\s+main\s*\(`)

// lacksMain finds what otherwise only linking the program would.
func (p *localPackage) lacksMain() bool {
	declares := func(u *unit) bool { return u.variant == packageVariant && mainFunction.Match(u.content) }
	return p.Name == "main" && len(p.GoFiles) > 0 && !slices.ContainsFunc(p.units, declares)
}

// compile returns the packages that fail to build.
func compile(ctx context.Context, w *coverage.Workspace, p coverage.Project, flag string) ([]*listedPackage, error) {
	listed, err := listPackages(ctx, w, p, flag, "-deps", "-export", allPackages)
	return slices.DeleteFunc(listed, func(pkg *listedPackage) bool { return pkg.Error == nil }), err
}
