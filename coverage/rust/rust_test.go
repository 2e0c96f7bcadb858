//go:build e2e

package rust_test

import (
	"os"
	"path/filepath"
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/rust"
	"lanehand/server/proc"
)

func TestE2EScenarios(t *testing.T) {
	t.Parallel()
	bin := filepath.Join(os.Getenv("LANEHAND_TOOLS"), "rust", "bin")
	if _, err := os.Stat(bin); err != nil {
		t.Fatalf("%v; run .ci/install rust and set LANEHAND_TOOLS", err)
	}
	env := proc.Env{"HOME=" + t.TempDir(), "PATH=" + bin + ":/usr/bin:/bin"}
	covertest.Run(t, rust.New(), "testdata/*.txtar", covertest.Options{Env: env})
}
