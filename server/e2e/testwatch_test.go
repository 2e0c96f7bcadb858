//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"
	"time"

	"lanehand/server/e2e/harness"
)

func TestE2EAWatchRerunsWhatEachSaveAffects(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", map[string]string{
		"go.mod":  "module shop\n\ngo 1.22\n",
		"shop.go": "package shop\n\nfunc Tax() int { return 1 }\n",
		"shop_test.go": `package shop

import ("os"; "testing"; "time")

func TestTax(t *testing.T) {
	os.WriteFile("output.txt", []byte(time.Now().String()), 0o644)
	if Tax() != 1 { t.Error("too dear") }
}

func TestOther(t *testing.T) {}
`,
	})
	watch := runOnScreen(t, p, "test", "--watch")
	waits := func() int { return strings.Count(watch.tmux("capture-pane", "-p", "-S", "-"), "Waiting for a save") }
	harness.Until(t, "the first run", func() bool { return waits() == 1 })
	watch.await("2 passed")
	p.Write("../next", "package shop\n\nfunc Tax() int { return 2 }\n")
	p.Run("mv", "../next", "shop.go")
	watch.await("0 passed, 1 failed")

	// What the failing test writes starts no further run.
	time.Sleep(time.Second)
	if out := watch.tmux("capture-pane", "-p", "-S", "-"); strings.Count(out, "1 failed in") != 1 {
		t.Errorf("it ran again by itself:\n%s", out)
	}
	p.Write("shop.go", "package shop\n\nfunc Tax() int { return 3 - 2 }\n")
	watch.await("1 passed")
}
