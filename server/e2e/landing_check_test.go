package e2e

import (
	"fmt"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// heldFailingTest says that it has started, and fails once it is released.
const heldFailingTest = `package calc

import (
	"os"
	"testing"
	"time"
)

func TestHeld(t *testing.T) {
	const work = %q
	os.WriteFile(work+"/started", nil, 0o600)
	for range 6000 {
		if _, err := os.Stat(work + "/released"); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("wrong")
}
`

func TestACancelledTestCheckIsMadeAfterTheNextTurn(t *testing.T) {
	t.Parallel()
	const agent = "on Add a test\nrun cp ../held.txt held_test.go\non\nsay I changed nothing.\n"
	p := harness.NewProject(t, agent, map[string]string{
		"go.mod":  "module example.com/calc\n\ngo 1.22\n",
		"calc.go": "package calc\n",
	})
	p.AddSettings("[testing]\nrounds = 1\n")
	p.Write("../held.txt", fmt.Sprintf(heldFailingTest, p.Work))
	api := p.Attach()
	session := harness.Call(t, api, ext.SessionNew, ext.NewSession{Mode: ext.ModeAuto}).ID

	turn := harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: "Add a test"})
	harness.Until(t, "the test to start", func() bool { return pathExists(p.Work, "started") })
	harness.Call(t, api, ext.SessionCancel, ext.SessionRef{Session: session})
	wantText(t, string(harness.Call(t, api, ext.SessionWait, turn).Outcome), string(ext.TurnCancelled))

	p.Write("../released", "")
	turn = harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: "go on"})
	harness.Call(t, api, ext.SessionWait, turn)
	review := harness.Call(t, api, ext.ReviewShow, ext.ReviewQuery{ID: session})
	wantIn(t, strings.Join(review.Checks, "\n"), "1 failed", "TestHeld")
}
