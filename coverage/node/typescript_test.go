//go:build e2e

package node_test

import (
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/node"
	"lanehand/server/proc"
)

func TestE2ETypeScript(t *testing.T) {
	t.Parallel()
	env := proc.Env{"PATH=" + covertest.Tool(t, "node") + "/bin:/usr/bin:/bin", "HOME=" + t.TempDir()}
	covertest.Run(t, node.New(), "testdata/typescript/*.txtar", covertest.Options{Env: env})
}
