// Package node runs the tests of a package whose script is "node --test".
//
// Each file runs in a process of its own, as it does there. V8 says what that process ran, so a file's tests have
// their own results and one coverage between them.
package node

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"lanehand/coverage"
	"lanehand/coverage/js"
	"lanehand/server/proc"
)

const framework = "node"

//go:embed recorder/*.cjs
var embedded embed.FS

// The folder is embedded, so this cannot fail.
var recorder, _ = fs.Sub(embedded, "recorder")

var revision = sync.OnceValue(func() string { return "2 " + js.New().Revision() + " " + coverage.Digest(recorder) })

// New returns the language of Node's own test runner.
func New() coverage.Language { return language{js.New()} }

// language takes its sources and their outlines from JavaScript's.
type language struct{ coverage.Language }

func (language) Name() string { return framework }

func (language) Frameworks() []string { return []string{framework} }

func (language) Revision() string { return revision() }

// script is a package's test script, and a project's Detail.
type script struct {
	variables, options, patterns []string
	// node starts the interpreter. data are the files that a module may import, or resolve an import by.
	node, data []string
}

var (
	assignment = regexp.MustCompile(`^\w+=`)
	// kept options leave each source as it is on disk. Dropped ones are about the runner's own output.
	kept = regexp.MustCompile(`^--(expose[-_]gc|no-warnings|enable-source-maps|trace-warnings|test-timeout=\d+|test-force-exit|` +
		`disable-warning=.+|experimental-(strip-types|test-module-mocks|test-snapshots|vm-modules|sqlite))$`)
	dropped = regexp.MustCompile(`^--(test|test-reporter(-destination)?=.+|experimental-test-coverage)$`)
)

// readScript returns nil unless a script is one plain "node --test". Any other stays one suite.
func readScript(text string, env proc.Env) *script {
	words, err := shell.Fields(text, env.Get)
	if err != nil || !slices.Contains(words, "--test") {
		return nil
	}
	s := &script{}
	for assignment.MatchString(words[0]) {
		s.variables = append(s.variables, words[0])
		words = words[1:]
	}
	if words[0] != "node" {
		return nil
	}
	for _, word := range words[1:] {
		switch {
		case kept.MatchString(word):
			s.options = append(s.options, word)
		case dropped.MatchString(word):
		case strings.HasPrefix(word, "-"):
			return nil
		default:
			s.patterns = append(s.patterns, path.Clean(word))
		}
	}
	return s
}

func (l language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	if !w.Settings.Records(framework) {
		return nil, nil
	}
	var projects []coverage.Project
	for _, suite := range w.Builds(files, "script") {
		scripts := gjson.Get(w.Text(suite.Manifest), "scripts")
		s := readScript(scripts.Get("test").Str, w.Env)
		if s == nil || scripts.Get("pretest").Exists() || scripts.Get("posttest").Exists() {
			continue
		}
		p, err := l.project(ctx, w, suite.Manifest, s, files)
		switch {
		case err != nil:
			obstacle := fmt.Sprintf("%v; install Node, or name it as node under [testing]", err)
			projects = append(projects, coverage.Blocked(suite, framework, obstacle))
		case suite.Obstacle != "":
			projects = append(projects, coverage.Blocked(suite, framework, suite.Obstacle))
		case len(p.TestFiles) > 0:
			projects = append(projects, p)
		}
	}
	return projects, nil
}

// project has no test files if Node is too old to take a reporter.
func (l language) project(
	ctx context.Context, w *coverage.Workspace, manifest string, s *script, files []string,
) (coverage.Project, error) {
	p := coverage.Project{
		Dir: path.Dir(manifest), Framework: framework, Replaces: manifest, ExactLoads: true, Detail: s,
		Variables: []string{"NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "TZ"},
	}
	s.node = w.Settings.Node
	if len(s.node) == 0 {
		s.node = []string{"node"}
	}
	const ask = `JSON.stringify({version: process.version, major: parseInt(process.versions.node), types: process.features.typescript, path: process.execPath})`
	out, err := proc.Output(ctx, w.Command(p.Dir, slices.Concat(s.node, s.options, []string{"-p", ask})...))
	about := gjson.ParseBytes(out)
	if err != nil || about.Get("major").Int() < 20 {
		return p, err
	}
	p.Toolchain, p.Watch = "Node "+about.Get("version").Str, []string{about.Get("path").Str}
	p.Inputs = []string{manifest}
	for _, dir := range []string{p.Dir, "."} {
		for _, lock := range []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"} {
			p.Inputs = append(p.Inputs, path.Join(dir, lock))
		}
	}
	extensions := "{js,cjs,mjs}"
	if about.Get("types").Str != "" {
		extensions = "{js,cjs,mjs,ts,cts,mts}"
	}
	patterns := []string{"**/{*.test,*-test,*_test,test-*,test}." + extensions, "**/test/**/*." + extensions}
	if len(s.patterns) > 0 {
		patterns = slices.Clone(s.patterns)
	}
	for _, pattern := range s.patterns {
		patterns = append(patterns, path.Join(pattern, "**/*."+extensions))
	}
	for _, file := range files {
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(path.Join(p.Dir, pattern), file) }
		if path.Ext(file) == ".json" {
			s.data = append(s.data, file)
		} else if l.IsSource(file) && slices.ContainsFunc(patterns, matches) {
			p.TestFiles = append(p.TestFiles, file)
		}
	}
	return p, nil
}

// Discover has each file stand for its tests, since Node finds them only by running them.
func (language) Discover(_ context.Context, _ *coverage.Workspace, _ coverage.Project, files []string, r coverage.Reporter) error {
	for _, file := range files {
		r.Listed(file, []coverage.Test{{File: file}})
	}
	return nil
}
