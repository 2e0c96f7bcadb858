package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// listedPackage is what "go list" says of a package.
type listedPackage struct {
	ImportPath, Name, Dir, ForTest                    string
	Standard                                          bool
	Module                                            struct{ GoMod string }
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles      []string
	IgnoredGoFiles, InvalidGoFiles                    []string
	CFiles, CXXFiles, HFiles, SFiles, SysoFiles       []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles, Deps []string
	TestImports, XTestImports                         []string
	Error                                             *struct{ Err, Pos string }
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,Module,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles," +
	"InvalidGoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,TestEmbedFiles,XTestEmbedFiles,Deps," +
	"TestImports,XTestImports,Error"

// listPackages runs "go list -test" with the build flags that the tests get.
func listPackages(ctx context.Context, w *coverage.Workspace, p coverage.Project, args ...string) ([]*listedPackage, error) {
	argv := []string{"go", "list", "-e", "-test", "-buildvcs=false", "-json=" + listedFields, fmt.Sprint("-race=", usesRace(w, p))}
	for _, name := range []string{"tags", "mod", "modfile"} {
		if value, set := flagValue(w, p, name); set {
			argv = append(argv, "-"+name+"="+value)
		}
	}
	out, err := proc.Output(ctx, w.Command(p.Dir, append(argv, args...)...))
	if err != nil {
		return nil, err
	}
	var packages []*listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		packages = append(packages, &listedPackage{})
		if err := decoder.Decode(packages[len(packages)-1]); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
	}
	return packages, nil
}

// plainPath strips the " [p.test]" of a package that is compiled anew for a test.
func plainPath(importPath string) string {
	path, _, _ := strings.Cut(importPath, " ")
	return path
}

// pattern names a folder to the go command, which runs in the project's.
func pattern(w *coverage.Workspace, p coverage.Project, dir string) string {
	// Both are in the workspace, so there is a way.
	rel, _ := filepath.Rel(w.Abs(p.Dir), w.Abs(dir))
	return "./" + filepath.ToSlash(rel)
}

func (p *listedPackage) paths(lists ...[]string) []string {
	paths := slices.Concat(lists...)
	for i, name := range paths {
		paths[i] = filepath.Join(p.Dir, name)
	}
	return paths
}

// owns reports whether a file is the toolchain's or a downloaded module's, which versions stand for.
func (t *toolchain) owns(file string) bool {
	return slices.ContainsFunc([]string{t.GOROOT, t.GOMODCACHE}, func(dir string) bool {
		return dir != "" && strings.HasPrefix(file, dir+string(filepath.Separator))
	})
}
