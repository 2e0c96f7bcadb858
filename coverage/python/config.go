package python

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"

	"lanehand/coverage"
)

// config is as much of pytest's configuration as decides which files may hold tests. pytest has the last word: a file
// too many is merely listed as empty.
type config struct {
	exists bool
	// dir holds the configuration file.
	dir       string
	options   map[string][]string
	digest    string
	consulted []string
	// anyKind is set where a plugin may find tests in any file that is not Python.
	anyKind bool
}

// configFiles are in pytest's order of preference.
var configFiles = []string{"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"}

var defaultUnvisited = []string{"*.egg", "_darcs", "build", "CVS", "dist", "venv", "site-packages"}

// readConfig finds the configuration that pytest uses when started in dir.
func readConfig(w *coverage.Workspace, dir string) (*config, error) {
	c := &config{dir: dir, options: map[string][]string{}}
	for folder := range upwards(dir) {
		if err := c.search(w, folder); err != nil {
			return nil, err
		}
		if c.exists {
			break
		}
	}
	c.digest = shortDigest(c.options)
	c.options["addopts"] = slices.Concat(c.options["addopts"], words(w.Env.Get("PYTEST_ADDOPTS")), w.Settings.Args[pytest])
	return c, nil
}

func (c *config) search(w *coverage.Workspace, folder string) error {
	for _, name := range configFiles {
		file := path.Join(folder, name)
		c.consulted = append(c.consulted, file)
		content, err := os.ReadFile(w.Abs(file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var section map[string]any
		if err == nil {
			section, err = pytestSection(name, content)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", file, err)
		}
		if section != nil || strings.Contains(name, "pytest") {
			c.exists, c.dir = true, folder
			for key, value := range section {
				c.options[key] = words(value)
			}
			return nil
		}
	}
	return nil
}

// pytestSection returns pytest's part of a configuration file, or nil.
func pytestSection(name string, content []byte) (map[string]any, error) {
	if path.Ext(name) == ".toml" {
		var file struct {
			Pytest map[string]any
			Tool   struct{ Pytest map[string]any }
		}
		if err := toml.Unmarshal(content, &file); err != nil || name != "pyproject.toml" {
			return file.Pytest, err
		}
		if options, ok := file.Tool.Pytest["ini_options"].(map[string]any); ok {
			return options, nil
		}
		return file.Tool.Pytest, nil
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		AllowPythonMultilineValues: true, IgnoreInlineComment: true, SkipUnrecognizableLines: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true,
	}, content)
	title := "pytest"
	if name == "setup.cfg" {
		title = "tool:pytest"
	}
	if err != nil || !file.HasSection(title) {
		return nil, err
	}
	section := map[string]any{}
	for key, value := range file.Section(title).KeysHash() {
		section[key] = value
	}
	return section, nil
}

// words splits an option's value as pytest does.
func words(value any) []string {
	var split []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			split = append(split, fmt.Sprint(item))
		}
	case string:
		for line := range strings.Lines(value) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			fields, err := shellquote.Split(strings.TrimSpace(line))
			if err != nil {
				// Some options are prose, such as the descriptions of markers.
				fields = strings.Fields(line)
			}
			split = append(split, fields...)
		}
	default:
		split = []string{fmt.Sprint(value)}
	}
	return split
}

// testFiles picks the files that pytest would look into when started in dir.
func (c *config) testFiles(dir string, files []string) []string {
	patterns := c.testPatterns()
	if slices.Contains(c.options["addopts"], "--doctest-modules") {
		patterns = append(patterns, "*.py")
	}
	patterns = append(patterns, c.doctestGlobs()...)
	unvisited := c.option("norecursedirs", defaultUnvisited...)
	roots := c.roots(dir, files)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(roots, func(root string) bool {
			// A file that is named outright needs to match no pattern.
			if matched, _ := doublestar.Match(root, file); matched {
				return true
			}
			inside, _ := doublestar.Match(path.Join(root, "**"), file)
			wanted := c.anyKind && path.Ext(file) != ".py" || matchesAny(patterns, file)
			return inside && wanted && !inUnvisitedFolder(strings.TrimPrefix(file, root+"/"), unvisited)
		})
	})
}

func (c *config) testPatterns() []string { return c.option("python_files", "test_*.py", "*_test.py") }

// withoutDoctests leaves out the modules that pytest collects only for their doctests, which are source.
func (c *config) withoutDoctests(testFiles []string) []string {
	patterns := c.testPatterns()
	return slices.DeleteFunc(slices.Clone(testFiles), func(file string) bool { return !matchesAny(patterns, file) })
}

// roots returns globs of where collection starts.
func (c *config) roots(dir string, files []string) []string {
	literal := strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`).Replace(dir)
	var roots []string
	for _, root := range c.options["testpaths"] {
		roots = append(roots, path.Join(literal, root))
	}
	// pytest falls back to its working folder when they match nothing, and heeds them only in their own folder.
	if c.dir != dir || !slices.ContainsFunc(roots, func(root string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return doublestar.MatchUnvalidated(path.Join(root, "**"), file) })
	}) {
		return []string{literal}
	}
	return roots
}

func (c *config) doctestGlobs() []string {
	var globs []string
	arguments := c.options["addopts"]
	for i, argument := range arguments {
		if glob, ok := strings.CutPrefix(argument, "--doctest-glob="); ok {
			globs = append(globs, glob)
		} else if argument == "--doctest-glob" && i+1 < len(arguments) {
			globs = append(globs, arguments[i+1])
		}
	}
	if globs == nil && c.exists {
		return []string{"test*.txt"}
	}
	return globs
}

func (c *config) option(name string, defaults ...string) []string {
	if values, ok := c.options[name]; ok {
		return slices.Clone(values)
	}
	return defaults
}

// matchesAny matches the end of a path, as pytest does.
func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.Contains(pattern, "/") {
			// There a star also spans folders.
			pattern = strings.ReplaceAll(pattern, "/*", "/**/*")
		}
		return doublestar.MatchUnvalidated("**/"+pattern, file)
	})
}

func inUnvisitedFolder(file string, patterns []string) bool {
	for folder := range upwards(path.Dir(file)) {
		if folder != "." && matchesAny(patterns, folder) {
			return true
		}
	}
	return false
}

// upwards yields dir and each folder above it, up to the root.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := dir; yield(folder) && folder != "."; {
			folder = path.Dir(folder)
		}
	}
}

func shortDigest(value any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", value))
	return fmt.Sprintf("%x", sum[:4])
}
