//go:build e2e

package python_test

import (
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/coverage/python"
)

var manageTest = covertest.Printed(`(?P<name>test\w+) \([\w.]+\) \.\.\. (?P<word>\w+)`, map[string]coverage.Status{
	"ok": coverage.Passed, "FAIL": coverage.Failed, "ERROR": coverage.Failed, "skipped": coverage.Skipped,
})

func TestE2EDjango(t *testing.T) {
	t.Parallel()
	covertest.Run(t, python.New(), "testdata/django/*.txtar", covertest.Options{Env: environment(t, "django"), Plain: manageTest})
}
