//go:build e2e

package e2e

import (
	"os"
	"testing"

	"lanehand/server/e2e/harness"
)

func TestE2EDjangoTestStopsAtItsFailure(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nmcp test_run {\"debug\": true}\n", map[string]string{
		"web/manage.py": `import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line(sys.argv)
`,
		"web/settings.py": "SECRET_KEY = 'made up'\nPRICE = 12\n",
		"web/tests.py": `from django.conf import settings
from django.test import SimpleTestCase

class Prices(SimpleTestCase):
    def test_price(self):
        got = settings.PRICE
        self.assertEqual(got, 13)
`,
	})
	p.Env = p.Env.With("PATH=" + os.Getenv("LANEHAND_TOOLS") + "/django/bin:" + p.Env.Get("PATH"))
	wantIn(t, p.Run("lanehand", "run", "--mode", "auto", "look"), "Stopped at web/tests.py:7", "got = 12")
}
