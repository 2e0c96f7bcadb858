// Package generated lets a test keep a file of the manual true. `make generate` runs those tests with -update.
package generated

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// Update is true if files are to be written, not compared.
var Update = flag.Bool("update", false, "rewrite the generated files")

// Read returns a file's text, with the line ends that it has in git.
func Read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil && !*Update {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Check fails the test unless a file has that text.
func Check(t *testing.T, path, want string) {
	t.Helper()
	if *Update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if Read(t, path) != want {
		t.Errorf("%s is stale; run `make generate`", path)
	}
}
