//go:build e2e

package python_test

import (
	"testing"

	"lanehand/coverage/covertest"
	"lanehand/coverage/python"
)

func TestE2EDjango(t *testing.T) {
	t.Parallel()
	covertest.Run(t, python.New(), "testdata/django/*.txtar", covertest.Options{Env: environment(t, "django")})
}
