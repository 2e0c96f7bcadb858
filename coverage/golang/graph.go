package golang

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
)

// graph is a project's last listing of packages with their imports. Most edits leave that as it is, and asking the go
// command again costs as much as a short suite does.
type graph struct {
	packages []*listedPackage
	// basis identifies all that the listing was derived from.
	basis string
}

// packagesOf lists the project's own packages among those that patterns name or import, and their test programs.
func (l *language) packagesOf(ctx context.Context, w *coverage.Workspace, p coverage.Project, patterns []string) ([]*listedPackage, error) {
	var before string
	if last, ok := l.graphs.Load(w.Abs(p.Dir)); ok {
		if before = basisOf(w, p, patterns, last.(graph).packages); before != "" && before == last.(graph).basis {
			return last.(graph).packages, nil
		}
	} else {
		l.forgetRemoved()
	}
	packages, err := listPackages(ctx, w, p, append([]string{"-deps"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	whole := !slices.ContainsFunc(packages, func(pkg *listedPackage) bool { return pkg.Error != nil })
	packages = slices.DeleteFunc(packages, func(pkg *listedPackage) bool {
		return pkg.Standard || pkg.ForTest != "" || pkg.Dir == "" || p.Detail.(*toolchain).owns(pkg.Dir)
	})
	// A listing is reused only if its basis was the same before and after it was made.
	listed := graph{packages: packages}
	if whole && before == basisOf(w, p, patterns, packages) {
		listed.basis = before
	}
	// One of all packages is never reused, and must not displace one that can be.
	if !slices.Contains(patterns, allPackages) {
		l.graphs.Store(w.Abs(p.Dir), listed)
	}
	return packages, nil
}

// basisOf covers the request, the module files, and each Go file up to the end of its imports. It is "" if the listing
// depends on more: on which folders exist, or which files are embedded.
func basisOf(w *coverage.Workspace, p coverage.Project, patterns []string, packages []*listedPackage) string {
	if slices.Contains(patterns, allPackages) {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q", patterns, w.Settings.Args[framework], *p.Detail.(*toolchain))
	files := slices.Clone(p.Inputs)
	for _, pkg := range packages {
		// What cannot be read counts as empty, and so differs from what could.
		entries, _ := os.ReadDir(pkg.Dir)
		for _, entry := range entries {
			if fmt.Fprintln(sum, entry.Name()); strings.HasSuffix(entry.Name(), ".go") {
				files = append(files, filepath.Join(pkg.Dir, entry.Name()))
			}
		}
		files = append(files, pkg.Module.GoMod)
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		content, _ := os.ReadFile(w.Abs(file))
		if bytes.Contains(content, []byte("//go:embed")) {
			return ""
		}
		if head, err := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly|parser.SkipObjectResolution); err == nil {
			content = content[:head.End()-head.FileStart]
		}
		fmt.Fprintln(sum, file, len(content))
		sum.Write(content)
	}
	return string(sum.Sum(nil))
}

const allPackages = "./..."
