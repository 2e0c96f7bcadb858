package python

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lanehand/coverage"
	"lanehand/server/proc"
)

func TestFilesFollowPytestsConfiguration(t *testing.T) {
	files := []string{"build/test_a.py", "docs/guide.rst", "lib.py", "spec/deep/check_b.py", "test_c.py", "tests/d_test.py"}
	cases := []struct {
		name, file, content string
		want                []string
	}{
		{"defaults", "setup.cfg", "[metadata]\nname = x\n", []string{"test_c.py", "tests/d_test.py"}},
		{"paths", "pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['test?', 'lib.py']\n", []string{"lib.py", "tests/d_test.py"}},
		{"paths that match nothing", "pytest.toml", "[pytest]\ntestpaths = ['gone']\n", []string{"test_c.py", "tests/d_test.py"}},
		{"patterns", "tox.ini", "[pytest]\npython_files =\n  spec/*.py\n  test_*.py\n", []string{"spec/deep/check_b.py", "test_c.py"}},
		{"folders", "setup.cfg", "\ufeff[tool:pytest]\r\nnorecursedirs = tests\r\n", []string{"build/test_a.py", "test_c.py"}},
		{"doctests", "pytest.ini", "[pytest]\naddopts = --doctest-glob '*.rst'\n", []string{"docs/guide.rst", "test_c.py", "tests/d_test.py"}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := configOf(t, c.file, c.content).testFiles(".", files); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyPytestsOptionsCountAsItsConfiguration(t *testing.T) {
	plain := configOf(t, "tox.ini", "[pytest]\naddopts = -a -b\n").digest
	if same := configOf(t, "tox.ini", "[tox]\nx = 1\n[pytest]\n# why\naddopts =\n  -a\n  # how\n  -b\n").digest; same != plain {
		t.Error("comments, layout or another tool's section changed the digest")
	}
	if other := configOf(t, "tox.ini", "[pytest]\naddopts = -a\n").digest; other == plain {
		t.Error("an option did not change the digest")
	}
}

func TestFilesBelongToTheNearestProject(t *testing.T) {
	got := groupByProject([]string{
		"api/pyproject.toml", "api/tests/requirements.txt", "api/tests/test_a.py", "docs/setup.cfg", "docs/index.md",
		"go/testdata/test_b.py", "tools/test_c.py",
	})
	want := map[string][]string{"api": {"api/pyproject.toml", "api/tests/requirements.txt", "api/tests/test_a.py"}, ".": {"tools/test_c.py"}}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func configOf(t *testing.T, file, content string) *config {
	t.Helper()
	w := &coverage.Workspace{Root: t.TempDir(), Env: proc.Env{}}
	if err := os.WriteFile(filepath.Join(w.Root, file), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := readConfig(w, ".")
	if err != nil {
		t.Fatal(err)
	}
	return c
}
