//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestE2ETesting(t *testing.T) {
	t.Parallel()
	params := scriptParams("testdata/e2e-testing")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("TOOLS", os.Getenv("LANEHAND_TOOLS"))
		return setup(env)
	}
	testscript.Run(t, params)
}
