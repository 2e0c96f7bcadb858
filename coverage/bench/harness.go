//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"

	"lanehand/server/e2e/harness"
)

// These make a bench a harness.T.

func (b *bench) Helper() {}

func (b *bench) Cleanup(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...)
	b.close()
	_ = os.RemoveAll(b.scratch)
	os.Exit(1)
}

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp(b.scratch, "gate")
	harness.Must(b, err)
	return dir
}

func (b *bench) close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}
