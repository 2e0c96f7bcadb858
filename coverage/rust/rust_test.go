//go:build e2e

package rust_test

import (
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/rust"
	"lanehand/server/proc"
)

func TestE2EScenarios(t *testing.T) {
	t.Parallel()
	env := proc.Env{"HOME=" + t.TempDir(), "PATH=" + covertest.Tool(t, "rust") + "/bin:/usr/bin:/bin"}
	covertest.Run(t, rust.New(), "testdata/*.txtar", covertest.Options{Env: env})
}
