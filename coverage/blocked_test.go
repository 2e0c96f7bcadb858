package coverage_test

import (
	"os"
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/golang"
	"lanehand/server/proc"
)

func TestALanguageThatCannotLookLeavesItsTestsStale(t *testing.T) {
	t.Parallel()
	covertest.Run(t, golang.New(), "testdata/blocked.txtar", covertest.Options{Env: proc.Env(os.Environ())})
}
