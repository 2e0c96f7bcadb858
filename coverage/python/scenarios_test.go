//go:build e2e

package python_test

import (
	"os"
	"path/filepath"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/coverage/python"
	"lanehand/server/proc"
)

// The recipes in .ci/tools. The current Python records through sys.monitoring, the oldest through sys.settrace.
const (
	current = "python"
	oldest  = "python-oldest"
)

func TestE2ESelection(t *testing.T) {
	t.Parallel()
	for _, recipe := range []string{current, oldest} {
		t.Run(recipe, func(t *testing.T) {
			t.Parallel()
			covertest.Run(t, python.New(), "testdata/selection/*.txtar", covertest.Options{Env: withoutPlugins(t, recipe)})
		})
	}
}

func TestE2EUnittest(t *testing.T) {
	t.Parallel()
	for _, recipe := range []string{current, oldest} {
		t.Run(recipe, func(t *testing.T) {
			t.Parallel()
			options := covertest.Options{Env: environment(t, recipe), Settings: coverage.Settings{Frameworks: []string{"unittest"}}}
			covertest.Run(t, python.New(), "testdata/unittest/*.txtar", options)
		})
	}
}

func TestE2EPytest(t *testing.T) {
	t.Parallel()
	covertest.Run(t, python.New(), "testdata/pytest/*.txtar", covertest.Options{Env: withoutPlugins(t, current)})
}

func TestE2EPlugins(t *testing.T) {
	t.Parallel()
	covertest.Run(t, python.New(), "testdata/plugins/*.txtar", covertest.Options{Env: environment(t, current)})
}

func withoutPlugins(t *testing.T, recipe string) proc.Env {
	return environment(t, recipe).With("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
}

func environment(t *testing.T, recipe string) proc.Env {
	return proc.Env{"HOME=" + t.TempDir(), "LANG=C.UTF-8", "PATH=" + filepath.Dir(interpreter(t, recipe)) + ":/usr/bin:/bin"}
}

func interpreter(t *testing.T, recipe string) string {
	t.Helper()
	program := filepath.Join(os.Getenv("LANEHAND_TOOLS"), recipe, "bin", "python")
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v; run .ci/install %s and set LANEHAND_TOOLS", err, recipe)
	}
	return program
}
