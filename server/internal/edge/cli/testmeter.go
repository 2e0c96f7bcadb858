package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
)

// testMeter shows a run's failures as they come, and its progress on standard error.
type testMeter struct {
	// quiet leaves standard output alone. live rewrites one line of progress in place.
	quiet, live bool
	failed      map[string]bool
	shown       time.Time
}

// logInterval spaces the lines of progress where they pile up, as in a log.
const logInterval = 5 * time.Second

func (m *testMeter) show(progress ext.TestProgress) {
	if m.failed == nil {
		m.failed, m.shown = map[string]bool{}, time.Now()
	}
	if m.live {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	for _, test := range progress.Finished {
		if test.Failure != nil && !m.failed[test.ID] {
			if m.failed[test.ID] = true; !m.quiet {
				printTestFailure(test, len(m.failed) <= explained)
			}
		}
	}
	line := fmt.Sprintf("%d of %d done, %d failed", progress.Done, progress.Total, len(m.failed))
	if progress.Total == 0 {
		line = "Collecting tests"
	}
	switch {
	case progress.State == ext.TestRunWaiting:
		fmt.Fprintln(os.Stderr, "Waiting for another test run in this checkout.")
	case progress.State == ext.TestRunEnded:
	case m.live:
		fmt.Fprint(os.Stderr, line)
	case time.Since(m.shown) > logInterval:
		m.shown = time.Now()
		fmt.Fprintln(os.Stderr, line)
	}
}

// outputLines bounds what is shown of a failure's output; --json has it all.
const outputLines = 40

// explained is how many failures of a run come with their output, as one fault often fails dozens alike.
const explained = 3

func printTestFailure(test ext.Test, withOutput bool) {
	indented := func(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
	fmt.Printf("%s %s\n%s\n", red.paint("FAIL"), bold.paint(test.ID), plain(indented(cmp.Or(test.Reason, "failed"))))
	lines := strings.Split(strings.TrimSpace(test.Failure.Output), "\n")
	// Output that is hardly longer than the message only repeats it.
	if withOutput && len(lines) > strings.Count(test.Reason, "\n")+4 {
		if len(lines) > outputLines {
			lines = append(append(lines[:outputLines/2:outputLines/2], "[...]"), lines[len(lines)-outputLines/2:]...)
		}
		fmt.Printf("\n%s\n", faint.paint(indented(strings.Join(lines, "\n"))))
	}
	fmt.Println()
}
