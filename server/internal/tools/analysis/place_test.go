package analysis

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALargeFileIsNotAnalysed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.go")
	if err := os.WriteFile(path, []byte(strings.Repeat("\n", maxFileBytes+1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := read(path); err == nil || !strings.Contains(err.Error(), "over 8 MiB") {
		t.Errorf("got %v", err)
	}
}
