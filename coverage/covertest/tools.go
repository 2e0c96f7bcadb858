package covertest

import (
	"os"
	"path/filepath"
	"testing"
)

// Tool returns the folder of an installed recipe of .ci/tools.
func Tool(t *testing.T, recipe string) string {
	t.Helper()
	folder := filepath.Join(os.Getenv("LANEHAND_TOOLS"), recipe)
	if _, err := os.Stat(folder); err != nil {
		t.Fatalf("%v; run .ci/install %s and set LANEHAND_TOOLS", err, recipe)
	}
	return folder
}
