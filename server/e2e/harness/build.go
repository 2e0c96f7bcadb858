// Package harness drives the real binary for end-to-end tests and benchmarks: scratch projects, commands and an editor.
package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lanehand/server/proc"
)

// T is the part of testing.TB that the harness needs, so that benchmarks can supply it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Patience bounds every wait. It is reached only when something is wrong.
const Patience = 2 * time.Minute

// Bin is the folder that Build filled.
var Bin string

// BuiltVariable names the folder that a test binary has built in, when it runs itself again.
const BuiltVariable = "LANEHAND_TEST_BIN"

// Build puts lanehand and the scripted agent into dir, with links to the few tools that tests call by name.
// With GORACE set they detect races: "log_path=/tmp/race atexit_sleep_ms=0" has the daemons' reports outlast the tests.
func Build(dir string) error {
	if Bin = os.Getenv(BuiltVariable); Bin != "" {
		return nil
	}
	Bin = dir
	for _, tool := range []string{"git", "go", "node"} {
		if path, err := proc.Env(nil).LookPath(tool, ""); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, tool)); err != nil {
				return err
			}
		}
	}
	// The sandbox is tested under .ci/offline. Elsewhere a test must not depend on whether the system has bubblewrap.
	if os.Getenv("LANEHAND_OFFLINE") == "" {
		if err := os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
			return err
		}
	}
	build := proc.Cmd{Argv: []string{"go", "build", "-ldflags=-s -w", "-o", dir + "/"}}
	if os.Getenv("GORACE") != "" {
		build.Argv, build.Env = append(build.Argv, "-race"), build.Env.With("CGO_ENABLED=1")
	}
	build.Argv = append(build.Argv, "lanehand/server/cmd/lanehand", "lanehand/agents/agenttest/cmd/scripted-agent")
	return proc.Run(context.Background(), build)
}

// Home makes work/home with settings for the scripted agent, whose script is work/agent.script, and returns an environment
// that holds nothing of the developer's own but their Go caches.
func Home(work string) (proc.Env, error) {
	home := filepath.Join(work, "home")
	files := map[string]string{
		".config/lanehand/config.toml": "agent = \"scripted\"\n\n[agents.scripted]\ncommand = [\"scripted-agent\", '" + filepath.Join(work, "agent.script") + "']\n",
		".gitconfig":                   "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := writeFile(path, text); err != nil {
			return nil, err
		}
	}
	path := []string{Bin, "/usr/bin", "/bin"}
	// Under .ci/offline the PATH is the project's own.
	if os.Getenv("LANEHAND_OFFLINE") != "" {
		path = []string{Bin, os.Getenv("PATH")}
	}
	temp := filepath.Join(work, ".tmp")
	goEnv, err := goCaches()
	if err != nil {
		return nil, err
	}
	return append(proc.Env{
		"HOME=" + home, "TMPDIR=" + temp, "PATH=" + strings.Join(path, string(os.PathListSeparator)), "LANG=C.UTF-8",
		// These keep the search for agents out of /usr/local and /opt/homebrew.
		"NPM_CONFIG_PREFIX=" + home, "HOMEBREW_PREFIX=" + home,
		"GIT_CONFIG_NOSYSTEM=1", "LANEHAND_TOOLS=" + os.Getenv("LANEHAND_TOOLS"), "GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0",
		"GORACE=" + os.Getenv("GORACE"),
	}, goEnv...), os.MkdirAll(temp, 0o700)
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// Until waits for a condition.
func Until(t T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Must ends the test or benchmark on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
