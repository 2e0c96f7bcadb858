package js

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lanehand/coverage"
)

// layout is what a runner says of its project. Its paths are absolute.
type layout struct {
	Files []string `json:"files"`
	// Roots are the folders of the projects that its configuration gathers.
	Roots []string `json:"roots"`
	// Configuration are the modules that make up its configuration.
	Configuration []string `json:"configuration"`
	// Extensions are what each of its projects adds to an import that has none, in the order in which it tries them.
	Extensions [][]string `json:"extensions"`
	// BuiltinModules are Node's own. Only jest lists them.
	BuiltinModules []string `json:"builtinModules"`
	Toolchain      string   `json:"toolchain"`
	// Basis stands for all that the answer was derived from.
	Basis string `json:"basis"`
}

// listingLimit bounds the wait for a configuration that never finishes loading.
const listingLimit = 2 * time.Minute

// layoutOf asks a project's runner, unless its last answer still holds, and completes p.
func layoutOf(ctx context.Context, w *coverage.Workspace, p *coverage.Project, files []string) (*layout, error) {
	node, _ := w.Env.LookPath(nodeCommand(w)[0], w.Abs(p.Dir))
	runner, _ := findRunner(w, *p)
	p.Watch = slices.DeleteFunc([]string{node, runner}, func(file string) bool { return file == "" })
	basis := func(l *layout) string {
		facts := fmt.Append(nil, revision(), w.Settings, p.Detail, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isSource(file) }))
		for _, file := range slices.Concat(p.Inputs, p.Watch, l.Configuration) {
			if info, err := os.Stat(w.Abs(file)); err == nil {
				facts = fmt.Append(facts, file, info.Size(), info.ModTime().UnixNano())
			}
		}
		return hashOf(facts)
	}

	found := &layout{}
	saved := filepath.Join(w.CacheOf(*p), p.Framework+"-layout.json")
	if content, err := os.ReadFile(saved); err != nil || json.Unmarshal(content, found) != nil || found.Basis != basis(found) {
		ctx, cancel := context.WithTimeout(ctx, listingLimit)
		defer cancel()
		found = nil
		if err := launch(ctx, w, *p, request{Action: "files"}, func(e event) { found = e.Layout }); err != nil || found == nil {
			return nil, cmp.Or(err, errors.New("its configuration ended the process"))
		}
		found.Configuration = slices.DeleteFunc(found.Configuration, func(file string) bool { return !isOwn(w, file) })
		found.Basis = basis(found)
		content, _ := json.Marshal(found)
		// Without the copy, the next process asks again.
		_ = errors.Join(os.MkdirAll(filepath.Dir(saved), 0o700), os.WriteFile(saved, content, 0o600))
	}
	found.Extensions = slices.CompactFunc(found.Extensions, slices.Equal)
	p.Inputs, p.Toolchain = append(p.Inputs, found.Configuration...), found.Toolchain
	if p.Framework == "jest" {
		p.Inputs = append(p.Inputs, found.packageMocks(w, p.Dir, runner, files)...)
	}
	return found, nil
}

// packageMocks returns the folders that hold mocks of packages or aliases, which jest takes from a __mocks__ at any depth.
func (l *layout) packageMocks(w *coverage.Workspace, dir, runner string, files []string) []string {
	var folders []string
	for _, file := range files {
		beside, name, isMock := strings.Cut("/"+file, "/__mocks__/")
		if !isMock || !coverage.Within(dir, file) {
			continue
		}
		name = strings.TrimSuffix(name, path.Ext(name))
		isAlias := !hasModule(files, path.Join(".", beside, name))
		name = packageOf(name)
		isPackage := isInstalled(name, w.Abs(file)) || isInstalled(name, runner)
		if isAlias || isPackage || slices.Contains(l.BuiltinModules, strings.TrimPrefix(name, "node:")) {
			folders = append(folders, path.Dir(file))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// hasModule reports whether sorted files have one that a path with no extension may name.
func hasModule(files []string, stem string) bool {
	return slices.ContainsFunc([]string{stem + ".", stem + "/"}, func(prefix string) bool {
		at, _ := slices.BinarySearch(files, prefix)
		return at < len(files) && strings.HasPrefix(files[at], prefix)
	})
}

// packageOf returns the package that a specifier such as "@scope/name/part" leads into.
func packageOf(specifier string) string {
	parts := strings.Split(specifier, "/")
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return path.Join(parts[:2]...)
	}
	return parts[0]
}

// isInstalled reports whether a file could import a package.
func isInstalled(name, from string) bool {
	for ; from != filepath.Dir(from); from = filepath.Dir(from) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(from), "node_modules", name)); err == nil {
			return true
		}
	}
	return false
}

// isOwn reports whether a path is in the workspace, and not in an installed package.
func isOwn(w *coverage.Workspace, file string) bool {
	file = w.Rel(file)
	return !filepath.IsAbs(file) && !strings.Contains("/"+file, "/node_modules/")
}

// variables change how Node, the runners or their compilers behave, without a test being seen to read them.
var variables = []string{"NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "BABEL_ENV", "TZ", "LANG", "LC_ALL", "CI"}

// unlisted are the inputs that are hidden or installed, and so not among the files that Detect is given.
var unlisted = []string{
	"node_modules/.package-lock.json", "node_modules/.pnpm/lock.yaml", "node_modules/.yarn-state.yml", "node_modules/.yarn-integrity",
	".babelrc", ".babelrc.js", ".babelrc.cjs", ".babelrc.json", ".swcrc", ".browserslistrc", ".nvmrc", ".node-version", ".tool-versions",
	".env", ".env.local", ".env.test", ".env.test.local", "__mocks__",
}

// configurations are the starts of the names of files that affect every test in their folder and below.
var configurations = []string{
	"vitest.config.", "vitest.workspace.", "vite.config.", "jest.config.", "jest-preset.", "babel.config.", "postcss.config.",
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock",
}

// inputs returns the files that all of a folder's tests depend on.
func inputs(dir string, files []string) []string {
	var found []string
	for _, file := range files {
		name := path.Base(file)
		// These decide how any module beside them is resolved and compiled, and a test may import from anywhere.
		manifest := name == "package.json" || name == "jsconfig.json" || strings.HasPrefix(name, "tsconfig") && path.Ext(name) == ".json"
		if manifest || slices.ContainsFunc(configurations, func(start string) bool { return strings.HasPrefix(name, start) }) && coverage.Within(path.Dir(file), dir) {
			found = append(found, file)
		}
	}
	for ; ; dir = path.Dir(dir) {
		for _, name := range unlisted {
			found = append(found, path.Join(dir, name))
		}
		if dir == "." {
			return found
		}
	}
}
