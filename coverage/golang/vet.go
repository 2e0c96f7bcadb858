package golang

import (
	"context"
	"crypto/sha256"
	"fmt"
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

// vet builds tests without running them, which applies just the checks that the toolchain and the flags ask for.
func (o *overlay) vet(ctx context.Context, packages []*localPackage) ([]coverage.Failure, error) {
	var patterns []string
	for _, pkg := range packages {
		if !o.isVetted(pkg) {
			patterns = append(patterns, pattern(o.w, o.p, pkg.Dir))
		}
	}
	if len(patterns) == 0 {
		return nil, nil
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

// isVetted reports whether a run of a package's tests has vetted it as it is. To ask again would link them again.
func (o *overlay) isVetted(pkg *localPackage) bool {
	at := slices.IndexFunc(o.binaries, func(b *binary) bool { return b.localPackage == pkg })
	last, ok := o.vetted.Load(pkg.Dir)
	return ok && at >= 0 && last == o.fingerprint(o.binaries[at])
}

func (o *overlay) fingerprint(b *binary) string {
	sum := sha256.New()
	// An unreadable module would not have been listed.
	module, _ := os.ReadFile(b.Module.GoMod)
	fmt.Fprintf(sum, "%q %q %q", o.p.Toolchain, o.w.Settings.Args[framework], module)
	for _, u := range b.units() {
		fmt.Fprintln(sum, u.path, len(u.content))
		sum.Write(u.content)
	}
	return string(sum.Sum(nil))
}
