// Package rust runs a Cargo workspace's tests with per-test coverage, on the stable toolchain.
//
// The workspace's own crates are built with -C instrument-coverage, in a folder of ours. Each test then runs in a
// process of its own, so nothing that one test computes is hidden from the next.
package rust

import (
	"context"
	"errors"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"lanehand/coverage"
)

// Framework is the name of these tests in settings and reports.
const Framework = "rust"

const (
	manifestFile = "Cargo.toml"
	lockFile     = "Cargo.lock"
)

// New returns the Rust language.
func New() coverage.Language { return &language{} }

type language struct {
	// listed holds the names of the tests that each version of a file was last found to have.
	listed sync.Map
}

func (*language) Name() string { return Framework }

func (*language) Frameworks() []string { return []string{Framework} }

// revision's number must be raised with any change to outlines or traces.
var revision = sync.OnceValue(func() string { return "5 " + coverage.Digest(recorder) })

func (*language) Revision() string { return revision() }

func (*language) IsSource(file string) bool { return strings.HasSuffix(file, ".rs") }

func (l *language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	if !w.Settings.Records(Framework) {
		return nil, nil
	}
	var projects []coverage.Project
	for _, suite := range w.Builds(files, "cargo") {
		dir := path.Dir(suite.Manifest)
		if !recordable(w, dir) {
			continue
		}
		if suite.Obstacle != "" {
			projects = append(projects, coverage.Blocked(suite, Framework, suite.Obstacle))
			continue
		}
		c, err := describe(ctx, w, dir)
		switch {
		case err == nil && c.dir == dir:
			c.files = files
			projects = append(projects, l.project(w, c))
		// For any other error the project is one suite if it may be, whose run fails with Cargo's own complaint.
		case errors.Is(err, errNoCompiler), err != nil && len(w.Settings.Frameworks) > 0:
			projects = append(projects, coverage.Blocked(suite, Framework, err.Error()))
		}
	}
	return projects, nil
}

// elsewhere matches the settings with which Cargo builds for another machine, or starts tests or tools through another program.
var elsewhere = regexp.MustCompile(`(?m)^\s*(build\.)?(target|runner|rustdoc|rustc-workspace-wrapper)\s*=`)

func recordable(w *coverage.Workspace, dir string) bool {
	configured := func(file string) bool { return elsewhere.MatchString(w.Text(file)) }
	return runtime.GOOS != "windows" && w.Env.Get("CARGO_BUILD_TARGET") == "" && !slices.ContainsFunc(settingsFiles(dir), configured)
}

// settingsFiles returns where Cargo looks for its settings inside the checkout.
func settingsFiles(dir string) []string {
	files := []string{path.Join(dir, ".cargo/config.toml"), path.Join(dir, ".cargo/config")}
	if dir == "." {
		return files
	}
	return append(files, settingsFiles(path.Dir(dir))...)
}

func (l *language) project(w *coverage.Workspace, c *cargo) coverage.Project {
	p := coverage.Project{
		Dir: c.dir, Framework: Framework, Toolchain: c.version, Replaces: path.Join(c.dir, manifestFile), Detail: c,
		ExactLoads: true, Compiled: true, UnseenReads: true, TestCode: []string{},
		Inputs: append(settingsFiles(c.dir), path.Join(c.dir, manifestFile)),
		Watch:  append(c.watch, path.Join(c.dir, "rust-toolchain.toml"), path.Join(c.dir, "rust-toolchain")),
		Variables: []string{
			"RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_RUSTFLAGS", "RUST_MIN_STACK", "TZ",
		},
	}
	for _, member := range c.Packages {
		p.Inputs = append(p.Inputs, member.Manifest)
	}
	for _, file := range c.files {
		member := c.owner(w.Abs(file))
		if member == nil || !l.IsSource(file) {
			continue
		}
		// Any source may hold tests, if only in its documentation.
		p.TestFiles = append(p.TestFiles, file)
		if coverage.Within(path.Join(member.dir(), "tests"), w.Abs(file)) || path.Base(file) == "tests.rs" {
			p.TestCode = append(p.TestCode, file)
		}
	}
	for _, member := range c.Packages {
		for _, target := range member.Targets {
			if file := w.Rel(target.Root); !slices.Contains(p.TestFiles, file) {
				p.TestFiles = append(p.TestFiles, file)
			}
		}
	}
	return p
}

func (*language) Outline(
	_ context.Context, _ *coverage.Workspace, _ coverage.Project, sources []coverage.Source,
) ([]coverage.Outline, error) {
	outlines := make([]coverage.Outline, len(sources))
	for i, s := range sources {
		outlines[i] = parse(s.Content).Outline
	}
	return outlines, nil
}
