// Package seeded makes a package's property tests repeatable.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	// It defines the flags.
	_ "pgregory.net/rapid"
)

// Main is a TestMain that tries the same cases every time, so many for each property. -rapid.seed and -rapid.checks
// still ask for others.
func Main(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
