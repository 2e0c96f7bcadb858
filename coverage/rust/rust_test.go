//go:build e2e

package rust_test

import (
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/coverage/rust"
	"lanehand/server/proc"
)

var cargoTest = covertest.Printed(
	`(?m)^test (?:\S+ - (?P<name>\S+) \(line.*|(?P<name>\S+).*) \.\.\. (?P<word>\w+)`,
	map[string]coverage.Status{"ok": coverage.Passed, "FAILED": coverage.Failed, "ignored": coverage.Skipped},
)

func TestE2EScenarios(t *testing.T) {
	t.Parallel()
	env := proc.Env{"HOME=" + t.TempDir(), "PATH=" + covertest.Tool(t, "rust") + "/bin:/usr/bin:/bin"}
	covertest.Run(t, rust.New(), "testdata/*.txtar", covertest.Options{Env: env, Plain: cargoTest})
}
