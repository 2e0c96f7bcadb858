//go:build e2e && linux

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestE2ESandbox gives each script a world, and the command `reached`, which prints the hosts that its proxy was asked for.
func TestE2ESandbox(t *testing.T) {
	params := scriptParams("testdata/e2e-sandbox")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		outside := newWorld(setupT{t, env}, env.WorkDir)
		env.Values["world"] = outside
		env.Vars = append(env.Vars, outside.variables()...)
		return setUp(env)
	}
	params.Cmds = maps.Clone(params.Cmds)
	params.Cmds["reached"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		fmt.Fprintln(ts.Stdout(), strings.Join(ts.Value("world").(*world).hosts(), " "))
	}
	testscript.Run(t, params)
}

// setupT cleans up with its script.
type setupT struct {
	*testing.T
	env *testscript.Env
}

func (t setupT) Cleanup(f func()) { t.env.Defer(f) }
