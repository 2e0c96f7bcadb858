package golang

import (
	"os"
	"path/filepath"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/server/proc"
)

func TestScenarios(t *testing.T) {
	covertest.Run(t, New(), "testdata/*.txtar", covertest.Options{
		Env: proc.Env(nil).With("GOFLAGS=", "GOWORK=", "GOTOOLCHAIN=local", "GOPROXY=off"),
		Setup: func(t *testing.T, root string) {
			if module := filepath.Join(root, "go.mod"); !coverage.Exists(module) {
				if err := os.WriteFile(module, []byte("module shop\n\ngo 1.22\n"), 0o644); err != nil {
					t.Error(err)
				}
			}
		},
	})
}
