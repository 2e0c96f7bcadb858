//go:build e2e

package windows

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// Go's runtime needs this function, which Wine has from 8.15 on. It is an older one under a new name.
const randomLibrary = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"

func TestE2EUnderWine(t *testing.T) {
	dir := t.TempDir()
	node := "Z:" + filepath.Join(os.Getenv("LANEHAND_TOOLS"), "windows-node")
	env := proc.Env(nil).With("GOOS=windows", "GOARCH=amd64", "TMPDIR="+dir,
		"WINEPREFIX="+dir+"/wine", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "WINEPATH="+node+";Z:"+dir)
	run := func(argv ...string) string {
		t.Helper()
		out, err := proc.Output(context.Background(), proc.Cmd{Argv: argv, Env: env})
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	run("go", "test", "-c", "-o", dir+"/tests.exe")
	run("go", "build", "-o", dir+"/", "lanehand/agents/agenttest/cmd/scripted-agent")

	run("wine", "winecfg", "-v", "win10")
	// This ends the server of our own prefix, if it is still there.
	defer func() {
		for _, option := range []string{"--kill", "--wait"} {
			_ = proc.Run(context.Background(), proc.Cmd{Argv: []string{"wineserver", option}, Env: env})
		}
	}()
	harness.Must(t, os.WriteFile(dir+"/random.def", []byte(randomLibrary), 0o600))
	run("ld", "-m", "i386pep", "--shared", "--entry=0", dir+"/random.def", "-o", dir+"/wine/drive_c/windows/system32/bcryptprimitives.dll")

	tests := []string{"wine", dir + "/tests.exe", "-test.v", "-test.timeout=5m"}
	first, err := proc.Output(context.Background(), proc.Cmd{Argv: tests, Env: env})
	out := string(first)
	// Wine now and then fails to start a program, which its cmd.exe reports with this status. A fault of ours fails again.
	if err != nil && strings.Contains(out, "status 9009") {
		out = run(tests...)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !strings.Contains(out, "--- PASS: TestAnAgentRunsThroughItsLauncher") {
		t.Errorf("the tests did not run:\n%s", out)
	}
	t.Log(out)
}
