// Package golang runs Go tests with per-test coverage.
//
// It runs "go test" on an overlay in which each basic block sets a flag, so the user's files and line numbers stay as
// they are. A recorder in the test binary collects the flags at each test's start and end.
package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// New returns the Go language.
func New() coverage.Language { return &language{} }

type language struct {
	// parsed holds the latest *source of each absolute path that was built.
	parsed sync.Map
	// typed holds the latest typed of each package's variant, by the absolute path of a file of it.
	typed sync.Map
	// graphs holds the latest graph of each project, by absolute folder.
	graphs sync.Map
	// vetted holds the fingerprint of the test program that last passed vet in each absolute folder.
	vetted sync.Map
	// built holds the latest built of the test program in each absolute folder.
	built sync.Map
}

// toolchain is what "go env" says in a module.
type toolchain struct {
	GOVERSION, GOOS, GOARCH, GOFLAGS, GOEXPERIMENT string
	GOROOT, GOMODCACHE, GOMOD, GOWORK, GOENV       string
	CGO                                            string `json:"CGO_ENABLED"`
}

const framework = "go"

func (*language) Name() string { return framework }

func (*language) Frameworks() []string { return []string{framework} }

// Revision must be raised with any change to outlines or traces.
func (*language) Revision() string { return "7" }

func (*language) IsSource(file string) bool { return strings.HasSuffix(file, ".go") }

func (*language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	if !w.Settings.Allows(framework) {
		return nil, nil
	}
	modules := testFilesByModule(files)
	var projects []coverage.Project
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		t, err := toolchainIn(ctx, w, dir)
		if err != nil {
			return projects, fmt.Errorf("the Go tests in %s need a working go command on PATH: %w", w.Abs(dir), err)
		}
		if strings.HasSuffix(t.GOMOD, "go.mod") {
			projects = append(projects, t.project(w, dir, modules[dir]))
		}
	}
	return projects, nil
}

func toolchainIn(ctx context.Context, w *coverage.Workspace, dir string) (*toolchain, error) {
	out, err := proc.Output(ctx, w.Command(dir, "go", "env", "-json", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS",
		"GOEXPERIMENT", "GOROOT", "GOMODCACHE", "GOMOD", "GOWORK", "GOENV", "CGO_ENABLED"))
	if err != nil {
		return nil, err
	}
	t := &toolchain{}
	return t, json.Unmarshal(out, t)
}

func (t *toolchain) project(w *coverage.Workspace, dir string, testFiles []string) coverage.Project {
	p := coverage.Project{
		Dir: dir, Framework: framework, TestFiles: testFiles, ExactLoads: true, Compiled: true, Detail: t,
		Toolchain: strings.Join(strings.Fields(fmt.Sprintf("%s %s/%s cgo=%s %s %s", t.GOVERSION, t.GOOS, t.GOARCH, t.CGO, t.GOEXPERIMENT, t.GOFLAGS)), " "),
		Inputs:    []string{t.GOMOD, path.Join(dir, "vendor/modules.txt")},
		Watch:     []string{path.Join(t.GOROOT, "VERSION"), t.GOENV},
		// The runtime and the C toolchain read these where the recorder cannot see.
		Variables: []string{"GODEBUG", "GOMAXPROCS", "TZ", "CC", "CGO_CFLAGS", "CGO_LDFLAGS"},
	}
	if t.GOWORK != "" && t.GOWORK != "off" {
		p.Inputs = append(p.Inputs, t.GOWORK)
	}
	if program, err := w.Env.LookPath("go", w.Root); err == nil {
		p.Watch = append(p.Watch, program)
	}
	p.Watch = slices.DeleteFunc(p.Watch, func(file string) bool { return file == "" })
	return p
}

// testFilesByModule groups the files that "go test ./..." would see. Those in no module go under the root, which may
// itself lie in one.
func testFilesByModule(files []string) map[string][]string {
	modules := map[string][]string{}
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") || unseen(file) {
			continue
		}
		dir := path.Dir(file)
		for ; dir != "."; dir = path.Dir(dir) {
			if _, found := slices.BinarySearch(files, path.Join(dir, "go.mod")); found {
				break
			}
		}
		modules[dir] = append(modules[dir], file)
	}
	return modules
}

// unseen reports whether "./..." passes over a file.
func unseen(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return part == "testdata" || part == "vendor" || part[0] == '_' || part[0] == '.'
	})
}

func (*language) Outline(_ context.Context, _ *coverage.Workspace, _ coverage.Project, sources []coverage.Source) ([]coverage.Outline, error) {
	outlines := make([]coverage.Outline, len(sources))
	for i, s := range sources {
		outlines[i] = parse(s.Content).outline
	}
	return outlines, nil
}

// forgetRemoved frees what is held for files and projects that are gone, as those of a removed worktree are.
func (l *language) forgetRemoved() {
	for _, held := range []*sync.Map{&l.parsed, &l.typed, &l.graphs, &l.vetted, &l.built} {
		for path := range held.Range {
			if !coverage.Exists(path.(string)) {
				held.Delete(path)
			}
		}
	}
}

// load parses a file, unless it is as it was last time.
func (l *language) load(file string) (*source, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if known, ok := l.parsed.Load(file); ok && bytes.Equal(known.(*source).content, content) {
		return known.(*source), nil
	}
	s := parse(content)
	l.parsed.Store(file, s)
	return s, nil
}
