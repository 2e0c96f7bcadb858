package js

import (
	"os"
	"path/filepath"
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/server/proc"
)

// packages returns the node_modules folder of the js recipe.
func packages(t *testing.T) string {
	t.Helper()
	folder := filepath.Join(os.Getenv("LANEHAND_TOOLS"), "js", "node_modules")
	if _, err := os.Stat(filepath.Join(folder, "vitest")); err != nil {
		t.Fatalf("the test runners are missing; run .ci/install js, and set LANEHAND_TOOLS: %v", err)
	}
	return folder
}

// install gives a project its own node_modules, so that what a runner puts there stays out of the shared one.
func install(t *testing.T, root string) {
	t.Helper()
	from, to := packages(t), filepath.Join(root, "node_modules")
	if err := os.MkdirAll(to, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"vitest", "jest", "ts-jest", "typescript", "@babel", "@jest"} {
		if err := os.Symlink(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			t.Fatal(err)
		}
	}
}

func environment(t *testing.T) proc.Env {
	// Jest keeps its cache in the temporary folder.
	return proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
}

// setups make a project of the scenarios that both frameworks share.
var setups = map[string]map[string]string{
	"vitest": {
		"package.json":      `{"devDependencies": {"vitest": "*"}}`,
		"vitest.config.mjs": `export default { test: { globals: true } };`,
	},
	"jest": {
		"package.json": `{"devDependencies": {"jest": "*"}}`,
		".babelrc":     `{"presets": ["@babel/preset-typescript"], "plugins": ["@babel/plugin-transform-modules-commonjs", "@babel/plugin-transform-dynamic-import"]}`,
	},
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for framework, files := range setups {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			covertest.Run(t, New(), "testdata/"+framework+"/*.txtar", covertest.Options{Env: environment(t), Setup: install})
			covertest.Run(t, New(), "testdata/both/*.txtar", covertest.Options{Env: environment(t), Setup: func(t *testing.T, root string) {
				install(t, root)
				write(t, root, files)
			}})
		})
	}
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTypeCheck(t *testing.T) {
	t.Parallel()
	covertest.Run(t, New(), "testdata/types/*.txtar", covertest.Options{Env: environment(t), Setup: install})
}
