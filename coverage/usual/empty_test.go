package usual_test

import (
	"testing"

	"lanehand/coverage/usual"
)

func TestFoundNoTests(t *testing.T) {
	t.Parallel()
	const (
		cargoNone = "     Running unittests src/lib.rs (target/debug/deps/r-11)\n\nrunning 0 tests\n\n" +
			"test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n\n"
		gradleNone = "> Task :compileTestJava NO-SOURCE\n> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE\n\n"
	)
	for _, c := range []struct {
		name, output string
		failed, none bool
	}{
		{"cargo", cargoNone, false, true},
		{"cargo, with one example", cargoNone + "   Doc-tests r\n\nrunning 1 test\n", false, false},
		{"cargo, with its own harness", cargoNone + "     Running tests/own.rs (target/debug/deps/own-12)\n", false, false},
		{"cargo, and then a fault", cargoNone + "error: could not compile `r`\n", true, false},
		{"maven", "[INFO] No tests to run.\r\n[INFO] BUILD SUCCESS\r\n", false, true},
		{"maven, with one module", "[INFO] No tests to run.\n[INFO] Tests run: 2, Failures: 0\n[INFO] BUILD SUCCESS\n", false, false},
		{"gradle", gradleNone + "BUILD SUCCESSFUL in 5s\n1 actionable task: 1 executed\n", false, true},
		{"gradle, with one module", gradleNone + "> Task :core:test UP-TO-DATE\n", false, false},
		{"dotnet", "  Determining projects to restore...\n  All projects are up-to-date for restore.\n", false, true},
		{"dotnet, with tests", "  Determining projects to restore...\nPassed!  - Failed: 0, Passed: 3, Total:     3\n", false, false},
		{"node", "1..0\n# tests 0\n# pass 0\n", false, true},
		{"node, with tests", "1..2\n# tests 2\n# pass 2\n", false, false},
		{"go", "?   \tshop\t[no test files]\n", false, true},
		{"go, with one package", "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s\n", false, false},
		{"pytest", "collected 0 items\n\n=== no tests ran in 0.01s ===\n", true, true},
		{"a silent check", "", false, false},
		{"a check of its own", "all is well\n", false, false},
	} {
		if got := usual.FoundNoTests(c.output, c.failed); got != c.none {
			t.Errorf("%s: found no tests is %v", c.name, got)
		}
	}
}
