//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestE2ERealRepositories has git-crypt, git-lfs, pnpm, husky and the sandbox.
func TestE2ERealRepositories(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-real")) }

func TestE2ENewestGit(t *testing.T) {
	params := scriptParams("testdata/e2e-newest")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", filepath.Join(os.Getenv("LANEHAND_TOOLS"), "git-newest", "bin")+":"+env.Getenv("PATH"))
		return err
	}
	testscript.Run(t, params)
}
