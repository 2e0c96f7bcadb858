package node_test

import (
	"os"
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/node"
	"lanehand/server/proc"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	env := proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	covertest.Run(t, node.New(), "testdata/*.txtar", covertest.Options{Env: env})
}
