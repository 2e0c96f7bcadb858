package node_test

import (
	"os"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/coverage/node"
	"lanehand/server/proc"
)

// tap matches the results of tests, and not those of suites, whose type follows their duration.
var tap = covertest.Printed(
	`(?m)^ *(?:ok \d+ - (?P<name>\w+) # (?P<word>SKIP|TODO)|(?P<word>ok|not ok) \d+ - (?P<name>.+))\n.*---\n.*\n *(?:type: 'test'|[^t ])`,
	map[string]coverage.Status{"ok": coverage.Passed, "not ok": coverage.Failed, "SKIP": coverage.Skipped, "TODO": coverage.Skipped},
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	env := proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	covertest.Run(t, node.New(), "testdata/*.txtar", covertest.Options{Env: env, Plain: tap})
}
