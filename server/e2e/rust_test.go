//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
)

func rustProject(t *testing.T, script, source string) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, script, map[string]string{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"Cargo.lock": "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n",
		"src/lib.rs": source,
	})
	tools := os.Getenv("LANEHAND_TOOLS")
	folders := []string{p.Env.Get("PATH"), tools + "/rust/bin", tools + "/lldb/bin", tools + "/rust-analyzer/usr/bin"}
	libraries, _ := filepath.Glob(tools + "/rust-analyzer/usr/lib/*-linux-gnu")
	p.Env = p.Env.With("PATH="+strings.Join(folders, ":"), "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
	return p
}

func TestE2ERustTestStopsAtItsFailure(t *testing.T) {
	t.Parallel()
	p := rustProject(t, "on\nmcp debug_start {\"test\": \"sums\"}\n", `#[test]
fn sums() {
    let got = [5, 7].iter().sum::<i32>();
    assert_eq!(got, 13);
}
`)
	wantIn(t, p.Run("lanehand", "run", "--mode", "auto", "look"), "src/lib.rs:4", "got = 12")
}

func TestE2ERustCodeTools(t *testing.T) {
	t.Parallel()
	const script = `on
mcp code_symbol {"name": "twice"}
mcp code_diagnostics {"path": "src/lib.rs"}
`
	p := rustProject(t, script, `pub fn twice(n: u32) -> u32 {
    2 * n
}

pub fn moved(text: String) -> String {
    drop((text, twice(1)));
    text
}
`)
	wantIn(t, p.Run("lanehand", "run", "--mode", "plan", "look"),
		"twice at src/lib.rs:1-3", "src/lib.rs:6: ", "src/lib.rs:7: error: use of moved value")
}
