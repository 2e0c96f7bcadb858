package golang

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"

	"lanehand/coverage"
)

// affected returns the module's packages that hold a changed file or import one that does, if they compile.
func (o *overlay) affected(changed []string, broken map[string]bool) []*localPackage {
	edited := map[string]bool{}
	everything := slices.ContainsFunc(changed, isModuleFile)
	for name, pkg := range o.packages {
		dir := o.w.Rel(pkg.Dir)
		edited[name] = everything || slices.ContainsFunc(changed, func(file string) bool { return path.Dir(file) == dir })
	}
	var affected []*localPackage
	for _, name := range slices.Sorted(maps.Keys(o.packages)) {
		pkg := o.packages[name]
		uses := func(set map[string]bool) bool {
			return set[name] || slices.ContainsFunc(pkg.Deps, func(imported string) bool { return set[imported] })
		}
		if pkg.Module.GoMod == o.p.Detail.(*toolchain).GOMOD && uses(edited) && !uses(broken) {
			affected = append(affected, pkg)
		}
	}
	return affected
}

// vet builds tests without running them, which applies just the checks that this toolchain and the user's flags ask for.
func (o *overlay) vet(ctx context.Context, packages []*localPackage) ([]coverage.Failure, error) {
	if len(packages) == 0 {
		return nil, nil
	}
	var patterns []string
	for _, pkg := range packages {
		patterns = append(patterns, pattern(o.w, o.p, pkg.Dir))
	}
	// The second attempt gives the errors on the user's own text.
	var output buildOutput
	for _, flags := range [][]string{o.flags(), nil} {
		var err error
		output, err = stream(ctx, goTest(o.w, o.p, patterns, append(flags, "-c", "-o", os.DevNull)...), nil)
		if _, failed := output[""]; err != nil || !failed {
			return nil, err
		}
	}
	var faults []coverage.Failure
	for _, text := range output {
		faults = append(faults, diagnostics(o.w.Abs(o.p.Dir), o.p.Dir, text)...)
	}
	return faults, nil
}
