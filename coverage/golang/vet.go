package golang

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
)

// affected returns the module's packages that hold a changed file, or need one that does.
func (o *overlay) affected(changed []string) []*localPackage {
	byFolder := map[string]string{}
	for name, pkg := range o.packages {
		byFolder[o.w.Rel(pkg.Dir)] = name
	}
	edited := map[string]bool{}
	everything := false
	for _, file := range changed {
		name, listed := byFolder[path.Dir(file)]
		edited[name] = true
		// No listing says who imported a package that has gone.
		everything = everything || !listed || isModuleFile(file)
	}
	var affected []*localPackage
	for _, name := range slices.Sorted(maps.Keys(o.packages)) {
		pkg := o.packages[name]
		if pkg.Module.GoMod == o.p.Detail.(*toolchain).GOMOD && (everything || o.needs(pkg, edited)) {
			affected = append(affected, pkg)
		}
	}
	return affected
}

// needs reports whether a package or its tests are built from any of a set, which may hold the package itself.
func (o *overlay) needs(pkg *localPackage, set map[string]bool) bool {
	inSet := func(name string) bool { return set[name] }
	return slices.ContainsFunc(slices.Concat([]string{pkg.ImportPath}, pkg.TestImports, pkg.XTestImports), func(name string) bool {
		imported := o.packages[name]
		return set[name] || imported != nil && slices.ContainsFunc(imported.Deps, inSet)
	})
}

// vet builds tests without running them, which applies just the checks that the toolchain and the flags ask for.
// It returns nothing if all is well.
func (o *overlay) vet(ctx context.Context, packages []*localPackage, flags ...string) (buildOutput, error) {
	var patterns []string
	for _, pkg := range packages {
		if !o.isVetted(pkg) {
			patterns = append(patterns, pattern(o.w, o.p, pkg.Dir))
		}
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	output, err := o.compile(ctx, patterns, flags...)
	if _, failed := output[""]; !failed {
		return nil, err
	}
	return output, err
}

// withoutLinking has the go command run every tool but the linker, which would take most of the time.
const withoutLinking = `-toolexec=/bin/sh -c 'case $1$2 in */link-o) : >"$3";; *) exec "$@";; esac' sh`

func (o *overlay) compile(ctx context.Context, patterns []string, flags ...string) (buildOutput, error) {
	if _, own := flagValue(o.w, o.p, "toolexec"); !own && runtime.GOOS != "windows" {
		flags = append(flags, withoutLinking)
	}
	return stream(ctx, goTest(o.w, o.p, patterns, append(flags, "-c", "-o", os.DevNull)...), nil)
}

// isVetted reports whether a run of a package's tests has vetted it as it is.
func (o *overlay) isVetted(pkg *localPackage) bool {
	at := slices.IndexFunc(o.binaries, func(b *binary) bool { return b.localPackage == pkg })
	last, ok := o.vetted.Load(pkg.Dir)
	return ok && at >= 0 && last == o.fingerprint(o.binaries[at])
}

func (o *overlay) fingerprint(b *binary) string {
	sum := sha256.New()
	// An unreadable module would not have been listed.
	module, _ := os.ReadFile(b.Module.GoMod)
	sums, _ := os.ReadFile(filepath.Join(filepath.Dir(b.Module.GoMod), "go.sum"))
	fmt.Fprintf(sum, "%q %q %q %q", o.p.Toolchain, o.w.Settings.Args[framework], module, sums)
	for _, u := range b.units() {
		fmt.Fprintln(sum, u.path, len(u.content))
		sum.Write(u.content)
	}
	return string(sum.Sum(nil))
}
