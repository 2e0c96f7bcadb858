package usual

import (
	"regexp"
	"strings"
	"sync"
)

// anyLine compiles on first use, so that no command starts the slower for it.
func anyLine(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)" + strings.Join(patterns, "|")) })
}

var (
	// givesUp is how a runner ends, often with an error, when it has nothing to run.
	givesUp = anyLine(
		`^([Ee]rror: )?No (test files|tests|specs|test modules) found`, // mocha, jest, vitest, Jasmine, Deno
		`Couldn.t find any files to test`,                              // AVA
		`\bno tests ran in `,                                           // pytest
		`^NO TESTS RAN`,                                                // unittest
		`Zero tests ran`,                                               // dotnet
	)
	// countsNone is what a runner prints for no tests. A build of several parts may print it for some of them.
	countsNone = anyLine(
		`^running 0 tests$`,                     // Cargo
		`^\[INFO\] BUILD SUCCESS$`,              // Maven, which may not mention tests at all
		`^> Task \S*:test (NO-SOURCE|SKIPPED)$`, // Gradle
		`^No test is available in `,             // dotnet
		`Determining projects to restore`,       // dotnet, where no project has tests
		`^\s*0 passing\b`,                       // mocha
		`^(#|ℹ) tests 0$`,                       // node --test
		`^1\.\.0\b`,                             // TAP
		`\[no (test files|tests to run)\]$`,     // Go
		`^Ran 0 tests `,                         // unittest
		`^0 examples, `,                         // RSpec
		`^No tests (were found!!!|executed!)`,   // CTest, PHPUnit
	)
	// countsSome shows that at least one test was found.
	countsSome = anyLine(
		`\b[1-9]\d* (tests?|specs?|examples?|pass(ed|ing)?|pending|failed|failing)\b`,
		`(?i:\b(tests( run)?|total|succeeded):? +[1-9])`,
		`^> Task \S*:\w*[tT]est( UP-TO-DATE| FROM-CACHE)?$`,
		`^ok\s.*(\ds|\(cached\))$`,
		`^1\.\.[1-9]`,
		// Cargo's own harness starts with an empty line, so this is a test program that has another.
		`^ +Running .*\)\n(.|\z)`,
	)
)

// parting is how much of its output a runner may print once it has given up, with what npm or make adds to that.
const parting = 2000

// FoundNoTests reports whether a command's output, without colours, shows that there was nothing to test.
// One that has failed must end by saying so. A runner whose words are not known here is taken to have tested something.
func FoundNoTests(output string, failed bool) bool {
	output = strings.ReplaceAll(output, "\r", "")
	saysSo := givesUp().MatchString(output[max(0, len(output)-parting):])
	if !failed {
		saysSo = givesUp().MatchString(output) || countsNone().MatchString(output)
	}
	return saysSo && !countsSome().MatchString(output)
}
