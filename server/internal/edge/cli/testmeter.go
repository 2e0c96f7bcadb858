package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	ext "lanehand/protocol-ext"
)

// testMeter shows a run's failures as they come, and its progress on standard error.
type testMeter struct {
	meter
	run string
	// quiet leaves standard output alone.
	quiet  bool
	failed map[string]bool
}

func (m *testMeter) hear(progress ext.TestProgress) {
	if progress.Run != m.run {
		return
	}
	m.clear()
	for _, test := range progress.Finished {
		if test.Failure != nil && !m.failed[test.ID] {
			m.failed[test.ID] = true
			if !m.quiet {
				printTestFailure(test, len(m.failed) <= explained)
			}
		}
	}
	switch {
	case progress.State == ext.TestRunWaiting:
		fmt.Fprintln(os.Stderr, "Waiting for another test run in this checkout.")
	case progress.State == ext.TestRunEnded:
	case progress.Total == 0:
		m.show("Collecting tests")
	default:
		m.show(fmt.Sprintf("%d of %d done, %d failed", progress.Done, progress.Total, len(m.failed)))
	}
}

// outputLines bounds what is shown of a failure's output; --json has it all.
const outputLines = 40

// explained is how many failures of a run come with their output, as one fault often fails dozens alike.
const explained = 3

func printTestFailure(test ext.Test, withOutput bool) {
	fmt.Printf("%s %s\n%s", red.paint("FAIL"), bold.paint(test.ID), indent(plain(cmp.Or(test.Reason, "failed"))))
	lines := strings.Split(strings.TrimSpace(test.Failure.Output), "\n")
	// Output that is hardly longer than the message only repeats it.
	if withOutput && len(lines) > strings.Count(test.Reason, "\n")+4 {
		if len(lines) > outputLines {
			lines = append(append(lines[:outputLines/2:outputLines/2], "[...]"), lines[len(lines)-outputLines/2:]...)
		}
		fmt.Print("\n", indent(faint.paint(strings.Join(lines, "\n"))))
	}
	fmt.Println()
}
