package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// projectMarkers are the files that make a folder a project of its own.
var projectMarkers = slices.Concat(configFiles, []string{"setup.py", "requirements.txt", "Pipfile"})

// variables change how Python behaves without any Python code reading them.
var variables = []string{
	"PYTHONPATH", "PYTHONHASHSEED", "PYTHONWARNINGS", "PYTHONOPTIMIZE", "PYTHONUTF8", "PYTHONIOENCODING", "PYTHONDEVMODE",
	"PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "TZ", "LC_ALL",
}

// detail is a project's Detail.
type detail struct {
	python  *interpreter
	clashes clashes
}

// Detect returns the projects that can run, and an error for each of the others.
func (language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	if !w.Settings.Allows(language{}.Frameworks()...) {
		return nil, nil
	}
	var projects []coverage.Project
	var problems []error
	groups := groupByProject(files)
	for _, dir := range slices.Sorted(maps.Keys(groups)) {
		project, err := detectProject(ctx, w, dir, groups[dir])
		if err != nil {
			problems = append(problems, fmt.Errorf("cannot run the Python tests in %s: %w", w.Abs(dir), err))
		} else if project != nil {
			projects = append(projects, *project)
		}
	}
	return projects, errors.Join(problems...)
}

// groupByProject gives each file to the nearest project above it.
func groupByProject(files []string) map[string][]string {
	marked := map[string]bool{}
	for _, file := range files {
		dir, name := path.Dir(file), path.Base(file)
		// A folder of tests often lists its own requirements.
		if slices.Contains(projectMarkers, name) && (name != "requirements.txt" || !strings.HasPrefix(path.Base(dir), "test")) {
			marked[dir] = true
		}
	}
	groups := map[string][]string{}
	for _, file := range files {
		// Other tools keep sample projects there.
		if slices.Contains(strings.Split(file, "/"), "testdata") {
			continue
		}
		dir := path.Dir(file)
		for dir != "." && !marked[dir] {
			dir = path.Dir(dir)
		}
		groups[dir] = append(groups[dir], file)
	}
	maps.DeleteFunc(groups, func(_ string, files []string) bool { return !slices.ContainsFunc(files, language{}.IsSource) })
	return groups
}

func detectProject(ctx context.Context, w *coverage.Workspace, dir string, files []string) (*coverage.Project, error) {
	config, err := readConfig(w, dir)
	if err != nil {
		return nil, err
	}
	config.anyKind = anyMatches(w, conftests(files), collector)
	found := map[string][]string{pytest: config.testFiles(dir, files), unittest: unittestFiles(files), django: unittestFiles(files)}
	if chosen := w.Settings.Frameworks; len(chosen) > 0 {
		maps.DeleteFunc(found, func(framework string, _ []string) bool { return !slices.Contains(chosen, framework) })
	}
	// Without this, a lone testing.py would ask for an interpreter.
	if len(found[pytest]) == 0 && !anyMatches(w, slices.Concat(found[unittest], found[django]), unittestStyle) {
		return nil, nil
	}
	python, err := findInterpreter(ctx, w, dir)
	if err != nil {
		return nil, err
	}

	// pytest runs unittest's tests too, so it is preferred wherever it is installed.
	framework := unittest
	if len(found[pytest]) > 0 && (python.Pytest || len(found[unittest]) == 0 || config.exists || anyMatches(w, found[pytest], pytestStyle)) {
		framework = pytest
	}
	if site, ok := djangoFolder(w, python, files, config.exists || anyMatches(w, found[pytest], pytestStyle)); ok {
		framework, dir = django, site
	}
	if framework == pytest && !python.Pytest {
		return nil, fmt.Errorf("they need pytest, which %s does not have; install it there, or name another interpreter as python under [testing]", python.Executable)
	}
	d := detail{python: python}
	testCode := found[framework]
	if framework == pytest {
		// Only the interpreter can tell that a plugin finds tests in other kinds of files.
		if python.Collects && !config.anyKind {
			config.anyKind = true
			found[pytest] = config.testFiles(dir, files)
		}
		d.clashes = findClashes(config, found[pytest], files)
		testCode = append(config.withoutDoctests(testCode), conftests(files)...)
	}
	return &coverage.Project{
		Dir: dir, Framework: framework, TestFiles: found[framework], Variables: variables, Detail: d, ExactLoads: true,
		TestCode: testCode,
		// Digests stand in for Inputs, so that neither a comment nor the place of the environment counts as a change.
		Toolchain: fmt.Sprintf("Python %s (packages %s, pytest settings %s)%s", python.version(), python.packagesDigest(), config.digest, d.clashes.remark()),
		Watch:     slices.Concat(config.consulted, python.watch, conftests(files)),
	}, nil
}

var (
	collector     = regexp.MustCompile(`\bpytest_collect_file\b`)
	unittestStyle = regexp.MustCompile(`\bunittest\b|TestCase\b`)
	pytestStyle   = regexp.MustCompile(`(?m)^(import|from) pytest\b|^(async )?def test_|^class Test\w*:`)
)

func unittestFiles(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		name, isPython := strings.CutSuffix(path.Base(file), ".py")
		return !isPython || !strings.HasPrefix(name, "test") && !strings.HasSuffix(name, "_test") || inUnvisitedFolder(file, defaultUnvisited)
	})
}

// conftests can change which tests a file is found to hold.
func conftests(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Base(file) != "conftest.py" })
}

func anyMatches(w *coverage.Workspace, files []string, style *regexp.Regexp) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		content, err := os.ReadFile(w.Abs(file))
		return err == nil && style.Match(content)
	})
}
