package js

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"lanehand/coverage"
)

// suite is a folder that seems to use a framework. It is a project's Detail.
type suite struct {
	dir, framework string
	// configured says that the folder has settings of its own for the framework.
	configured bool
	// extensions are those of its layout.
	extensions [][]string
	script
}

var frameworks = []string{"vitest", "jest"}

// Detect asks each folder's runner for its test files, since only it can evaluate its configuration.
func (language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	var projects []coverage.Project
	var problems []error
	// owners gives the project of each test file. Folders come outermost first, so an inner configuration wins.
	owners := map[string]int{}
	covered := map[[2]string]bool{}
	for _, s := range findSuites(w, files) {
		usual := usualTests(s.dir, files)
		unowned := slices.ContainsFunc(usual, func(file string) bool { _, owned := owners[file]; return !owned })
		outer := slices.ContainsFunc(projects, func(p coverage.Project) bool { return p.Detail.(suite).configured && coverage.Within(p.Dir, s.dir) })
		if covered[[2]string{s.framework, s.dir}] || !s.configured && outer && !unowned {
			continue
		}
		p := coverage.Project{
			Dir: s.dir, Framework: s.framework, Inputs: inputs(s.dir, files), Variables: slices.Concat(variables, s.reads), ExactLoads: true, Detail: s,
		}
		found, err := layoutOf(ctx, w, &p, files)
		if err != nil {
			// Running these says what is wrong with the runner.
			found = &layout{Files: usual}
		}
		if err != nil && len(usual) == 0 && s.configured {
			problems = append(problems, fmt.Errorf("find the %s tests in %s: %w", s.framework, s.dir, err))
		}
		s.extensions = found.Extensions
		p.Detail = s
		projects = append(projects, p)
		for _, root := range found.Roots {
			covered[[2]string{s.framework, w.Rel(root)}] = true
		}
		for _, file := range found.Files {
			if owner, owned := owners[w.Rel(file)]; !owned || projects[owner].Dir != s.dir && (s.configured || !outer) {
				owners[w.Rel(file)] = len(projects) - 1
			}
		}
	}
	for _, file := range files {
		if owner, owned := owners[file]; owned {
			projects[owner].TestFiles = append(projects[owner].TestFiles, file)
		}
	}
	return projects, errors.Join(append(problems, ctx.Err())...)
}

// findSuites returns the folders that name a framework, outermost first, and in one folder the configured first.
func findSuites(w *coverage.Workspace, files []string) []suite {
	names := map[string][]string{}
	for _, file := range files {
		if name := path.Base(file); name == "package.json" || strings.HasPrefix(name, "vite") || strings.HasPrefix(name, "jest.") {
			names[path.Dir(file)] = append(names[path.Dir(file)], name)
		}
	}
	var suites []suite
	for dir, present := range names {
		manifest, _ := os.ReadFile(w.Abs(path.Join(dir, "package.json")))
		has := func(prefix string) bool {
			return slices.ContainsFunc(present, func(name string) bool { return strings.HasPrefix(name, prefix) })
		}
		for _, framework := range frameworks {
			if len(w.Settings.Frameworks) > 0 && !slices.Contains(w.Settings.Frameworks, framework) {
				continue
			}
			s := suite{dir: dir, framework: framework, script: scriptFor(manifest, framework, w.Env)}
			s.configured = has(framework+".config.") || has(framework+".workspace.") || gjson.GetBytes(manifest, framework).Exists() || len(s.args) > 0
			named := s.found || gjson.GetBytes(manifest, "devDependencies."+framework).Exists() || gjson.GetBytes(manifest, "dependencies."+framework).Exists()
			if s.configured = s.configured || named && framework == "vitest" && has("vite.config."); s.configured || named {
				suites = append(suites, s)
			}
		}
	}
	slices.SortFunc(suites, func(a, b suite) int { return strings.Compare(a.rank(), b.rank()) })
	return suites
}

func (s suite) rank() string {
	order := "3"
	if s.configured {
		order = "1"
	} else if s.found {
		order = "2"
	}
	return strings.TrimPrefix(s.dir+"/", "./") + "\x00" + order + s.framework
}

// usualTests returns the files in dir that both frameworks take for tests by default.
func usualTests(dir string, files []string) []string {
	var tests []string
	for _, file := range files {
		if isSource(file) && coverage.Within(dir, file) && (doublestar.MatchUnvalidated("*.{test,spec}.*", path.Base(file)) || strings.Contains("/"+file, "/__tests__/")) {
			tests = append(tests, file)
		}
	}
	return tests
}
