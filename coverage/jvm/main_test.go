package jvm

import (
	"flag"
	"os"
	"testing"
)

// The same cases run every time, unless -rapid.seed or -rapid.checks asks for others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
