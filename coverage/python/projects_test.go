//go:build e2e

package python_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/python"
	"lanehand/server/proc"
)

const unittestFile = "import unittest\n\nimport lib\n\nclass T(unittest.TestCase):\n    def test_lib(self):\n        self.assertEqual(lib.value(), 1)\n"

const libFile = "def value():\n    return 1\n"

// checkout is a project on disk with an engine of its own.
type checkout struct {
	*testing.T
	w      *coverage.Workspace
	engine *coverage.Engine
}

func newCheckout(t *testing.T, files map[string]string) *checkout {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &coverage.Workspace{Root: root, Scratch: t.TempDir(), Env: withoutPlugins(t, current)}
	c := &checkout{T: t, w: w, engine: coverage.Open(t.TempDir(), python.New())}
	for name, content := range files {
		c.write(name, content)
	}
	return c
}

func (c *checkout) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *checkout) write(name, content string) {
	c.check(os.MkdirAll(filepath.Dir(c.w.Abs(name)), 0o755))
	c.check(os.WriteFile(c.w.Abs(name), []byte(content), 0o644))
}

// venv creates an empty virtual environment, and returns its folder of packages.
func (c *checkout) venv(recipe, dir string) string {
	c.check(proc.Run(context.Background(), c.w.Command(".", interpreter(c.T, recipe), "-m", "venv", "--without-pip", dir)))
	found, _ := filepath.Glob(c.w.Abs(dir + "/lib/*/site-packages"))
	return found[0]
}

// run runs every test, and expects these, each as "id status".
func (c *checkout) run(want ...string) {
	c.Helper()
	outcome, err := c.engine.Run(context.Background(), c.w, coverage.Selection{}, func(coverage.Event) {})
	c.check(err)
	var got []string
	for _, test := range outcome.Tests {
		got = append(got, test.ID()+" "+string(test.Status))
	}
	if slices.Sort(got); !slices.Equal(got, want) || len(outcome.Problems) > 0 {
		c.Fatalf("got %q and problems %q, want %q", got, outcome.Problems, want)
	}
}

func (c *checkout) expectStale(want ...string) {
	c.Helper()
	report, err := c.engine.List(context.Background(), c.w)
	c.check(err)
	var got, reasons []string
	for _, test := range report.Tests {
		if test.Stale != "" {
			got, reasons = append(got, test.ID()), append(reasons, test.Stale)
		}
	}
	if !slices.Equal(got, want) {
		c.Fatalf("stale: %q because %q, want %q", got, reasons, want)
	}
}

func (c *checkout) files() []string {
	var files []string
	c.check(filepath.WalkDir(c.w.Root, func(path string, _ fs.DirEntry, err error) error {
		files = append(files, path)
		return err
	}))
	return files
}

func TestE2EEachProjectUsesItsOwnEnvironment(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"old/setup.py": "", "old/lib.py": "import sys\n\ndef value():\n    return int(sys.version_info < (3, 10))\n", "old/tests/test_old.py": unittestFile,
		"new/pyproject.toml": "", "new/test_new.py": "def test_new():\n    pass\n",
	})
	packages := c.venv(oldest, "old/any name")
	before := c.files()
	c.run("new/test_new.py::test_new passed", "old/tests/test_old.py::T::test_lib passed")
	if after := c.files(); !slices.Equal(before, after) {
		t.Fatalf("the run changed the files from %q to %q", before, after)
	}
	c.expectStale()

	c.write(filepath.Join(packages, "thing-2.0.dist-info", "METADATA"), "")
	c.expectStale("old/tests/test_old.py::T::test_lib")
	c.check(os.RemoveAll(c.w.Abs("old/any name")))
	c.venv(current, "old/.venv")
	c.expectStale("old/tests/test_old.py::T::test_lib")
	c.run("new/test_new.py::test_new passed", "old/tests/test_old.py::T::test_lib failed")
}

func TestE2EEnvironmentsOutsideTheProject(t *testing.T) {
	c := newCheckout(t, map[string]string{"lib.py": "import sys\n\ndef value():\n    return int(sys.version_info < (3, 10))\n", "test_lib.py": unittestFile})
	old := interpreter(t, oldest)
	plain := c.w.Env
	c.run("test_lib.py::T::test_lib failed")

	c.w.Env = plain.With("CONDA_PREFIX=" + filepath.Dir(filepath.Dir(old)))
	c.run("test_lib.py::T::test_lib passed")

	// A stand-in for Poetry, which keeps its environments elsewhere and prints their interpreter.
	bin := t.TempDir()
	c.check(os.WriteFile(filepath.Join(bin, "poetry"), []byte("#!/bin/sh\necho '"+old+"'\n"), 0o755))
	c.w.Env = plain.With("PATH=" + bin + ":" + plain.Get("PATH"))
	c.write("poetry.lock", "")
	c.expectStale()

	c.w.Settings.Python = []string{interpreter(t, current)}
	c.run("test_lib.py::T::test_lib failed")
}

func TestE2EWorktreeImportsItsOwnCode(t *testing.T) {
	// The two ways in which an editable install points at its sources.
	installs := map[string]func(src string) map[string]string{
		"path": func(src string) map[string]string { return map[string]string{"lib.pth": src + "\n"} },
		"finder": func(src string) map[string]string {
			return map[string]string{
				"lib.pth": "import __editable___lib_finder\n",
				"__editable___lib_finder.py": "import sys, importlib.util\nMAPPING = {'lib': '" + src + "/lib'}\nclass Finder:\n" +
					"    def find_spec(name, *_):\n" +
					"        return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py') if name in MAPPING else None\n" +
					"sys.meta_path.append(Finder)\n",
			}
		},
	}
	for name, install := range installs {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, map[string]string{"src/lib.py": libFile, "tests/test_lib.py": unittestFile})
			worktree, err := filepath.EvalSymlinks(t.TempDir())
			c.check(err)
			c.check(os.CopyFS(worktree, os.DirFS(c.w.Root)))
			packages := c.venv(current, ".venv")
			for file, content := range install(c.w.Abs("src")) {
				c.write(filepath.Join(packages, file), content)
			}
			c.run("tests/test_lib.py::T::test_lib passed")

			c.w.Root, c.w.Origin = worktree, c.w.Root
			c.expectStale()
			c.write("src/lib.py", "def value():\n    return 2\n")
			c.expectStale("tests/test_lib.py::T::test_lib")
			c.run("tests/test_lib.py::T::test_lib failed")
		})
	}
}

func TestE2ESourcesAsPeopleSaveThem(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"lib.py":             "\ufeffdef value():\r\n    return 1\r\n",
		"latin.py":           "# coding: latin-1\nNAME = '\xe9'\n",
		"my tests/test_é.py": "import lib, latin\n\ndef test_lib():\n    assert lib.value()\n\ndef test_é():\n    assert latin.NAME == 'é'",
	})
	c.run("my tests/test_é.py::test_lib passed", "my tests/test_é.py::test_é passed")
	c.write("lib.py", libFile)
	c.write("latin.py", "NAME = 'é'\n")
	c.expectStale()
	c.write("lib.py", "\ufeffdef value():\r\n    return 2\r\n")
	c.expectStale("my tests/test_é.py::test_lib")
}

func TestE2ELibrariesThatReadForTheProject(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"settings.py": "DEBUG = True\n", "page.html": "hello",
		"test_pages.py": "import unittest\nimport framework\n\nclass T(unittest.TestCase):\n" +
			"    def test_a(self): framework.render('page.html')\n" +
			"    def test_b(self): framework.render('page.html')\n" +
			"    def test_c(self): pass\n",
	})
	c.write(filepath.Join(c.venv(current, ".venv"), "framework.py"),
		"import functools, importlib, pathlib\nSETTINGS = vars(importlib.import_module('settings'))\n"+
			"_read = functools.cache(lambda name: pathlib.Path(name).read_text())\ndef render(name): return _read(name)\n")
	c.run("test_pages.py::T::test_a passed", "test_pages.py::T::test_b passed", "test_pages.py::T::test_c passed")
	c.write("page.html", "bye")
	c.expectStale("test_pages.py::T::test_a", "test_pages.py::T::test_b")
	c.write("settings.py", "DEBUG = False\n")
	c.expectStale("test_pages.py::T::test_a", "test_pages.py::T::test_b", "test_pages.py::T::test_c")
}

func TestE2EProblemsNameTheirCause(t *testing.T) {
	cases := map[string]func(c *checkout){
		"they need pytest":    func(c *checkout) { c.venv(current, ".venv") },
		"no python3 on PATH":  func(c *checkout) { c.w.Env = c.w.Env.With("PATH=" + c.TempDir()) },
		"read pyproject.toml": func(c *checkout) { c.write("pyproject.toml", "[tool") },
		"bin/gone is missing": func(c *checkout) { c.w.Settings.Python = []string{"bin/gone"} },
		"--no-such-option":    func(c *checkout) { c.write("pytest.ini", "[pytest]\naddopts = --no-such-option\n") },
	}
	for cause, arrange := range cases {
		t.Run(cause, func(t *testing.T) {
			c := newCheckout(t, map[string]string{"test_it.py": "def test_it():\n    pass\n"})
			arrange(c)
			report, err := c.engine.List(context.Background(), c.w)
			c.check(err)
			said := report.Problems
			for _, test := range report.Tests {
				if test.Failure != nil {
					said = append(said, test.Failure.Message)
				}
			}
			if !strings.Contains(strings.Join(said, "\n"), cause) {
				t.Fatalf("got %q, want %q in it", said, cause)
			}
		})
	}
}
