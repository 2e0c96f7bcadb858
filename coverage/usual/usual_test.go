package usual_test

import (
	"os"
	"path/filepath"
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/js"
	"lanehand/server/proc"
)

// standIn behaves as a build tool does: it writes a report that is never the same, and fails if a source says so.
const standIn = `#!/bin/sh
[ "$CI" = true ] || exit 2
case $0 in
*cargo | *mvn) out=target ;;
*gradle) out=build ;;
*dotnet) out=TestResults ;;
*) out=node_modules ;;
esac
mkdir -p $out && echo $$ >>$out/report
! grep -r BROKEN .
`

func TestBuildTools(t *testing.T) {
	t.Parallel()
	bin := folderWith(t, "sh", "mkdir", "grep")
	for _, tool := range []string{"cargo", "mvn", "gradle", "dotnet", "java", "npm", "pnpm", "yarn", "bun"} {
		if err := os.WriteFile(filepath.Join(bin, tool), []byte(standIn), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	covertest.Run(t, js.New(), "testdata/stand-ins/*.txtar", covertest.Options{Env: proc.Env{"PATH=" + bin}})
}

func TestNpm(t *testing.T) {
	t.Parallel()
	env := proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "npm_config_update_notifier=false"}
	covertest.Run(t, js.New(), "testdata/npm.txtar", covertest.Options{Env: env})
}

// folderWith links to some programs, so that no build tool of this system is found.
func folderWith(t *testing.T, programs ...string) string {
	t.Helper()
	bin := t.TempDir()
	for _, name := range programs {
		program, err := proc.Env(nil).LookPath(name, bin)
		if err == nil {
			err = os.Symlink(program, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return bin
}
