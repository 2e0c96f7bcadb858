package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

const noTests = "No tests were found. Go, Python, JavaScript, Cargo, Maven, Gradle and dotnet need no set-up; for any other suite, set command under [testing]."

func (s *shell) testCommand() *cobra.Command {
	var selection ext.TestSelection
	var list, watch bool
	cmd := &cobra.Command{
		Use:   "test [SPEC...]",
		Short: "Run tests, recording which lines each one runs",
		Long:  "Run tests, recording which lines each one runs.\n\nA SPEC is a folder, a test file, FILE:LINE, or a test's id or name. The status is 1 if a test fails.",
		RunE: func(cmd *cobra.Command, specs []string) error {
			selection.Specs = specs
			if list {
				return s.listTests(cmd.Context(), selection)
			}
			return s.runTests(cmd.Context(), selection, watch)
		},
	}
	cmd.Flags().BoolVar(&selection.Stale, "stale", false, "only the tests that never ran, last failed, or depend on something that changed")
	cmd.Flags().BoolVar(&list, "list", false, "list the tests, and run none")
	cmd.Flags().BoolVar(&watch, "watch", false, "run the stale tests now, and again after each save")
	cmd.MarkFlagsMutuallyExclusive("list", "watch")
	return cmd
}

func (s *shell) listTests(ctx context.Context, selection ext.TestSelection) error {
	api, err := s.connect(ctx, nil)
	if err != nil {
		return err
	}
	report, err := ext.TestList.Call(ctx, api, selection)
	if err != nil {
		return err
	}
	return errors.Join(s.print(report, func(out io.Writer) {
		for _, test := range report.Tests {
			fmt.Fprintln(out, listedTest(test))
		}
		if report.Counts.Total > 0 {
			fmt.Fprintf(out, "%s, %d stale\n", count(report.Counts.Total, "test"), report.Counts.Stale)
		} else if !report.Blocked() {
			fmt.Fprintln(out, noTests)
		}
	}), tellTestNotices(report.Notices))
}

func listedTest(test ext.Test) string {
	state := green.paint(fmt.Sprintf("%-7s", test.Status))
	if test.Stale {
		state = yellow.paint("stale  ")
	}
	line := state + "  " + plain(test.ID)
	if test.Reason != "" {
		line += "  " + faint.paint(test.Reason)
	}
	return line
}

// runTests runs them once, or with watch after each save until Ctrl-C.
func (s *shell) runTests(ctx context.Context, selection ext.TestSelection, watch bool) error {
	if watch && s.json {
		return errors.New("--watch prints many results, and --json is for one; call `lanehand test --stale --json` for each")
	}
	var current atomic.Pointer[testMeter]
	current.Store(&testMeter{})
	api, err := s.connect(ctx, on(ext.TestProgressed, func(progress ext.TestProgress) { current.Load().hear(progress) }))
	selection.Stale = selection.Stale || watch
	for mark := (ext.TestMark{}); err == nil; {
		if watch {
			if mark, err = ext.TestAwait.Call(ctx, api, mark); err != nil {
				break
			}
		}
		current.Store(&testMeter{meter: meter{logged: time.Now()}, run: rand.Text(), quiet: s.json, failed: map[string]bool{}})
		stopped, err := s.runOnce(ctx, api, selection, current.Load())
		// A failing test is no reason to end a watch.
		if !watch || stopped || err != nil && !errors.Is(err, errReported) {
			return err
		}
		fmt.Println(faint.paint("Waiting for a save. Ctrl-C ends this."))
	}
	return err
}

func (s *shell) runOnce(ctx context.Context, api ext.Client, selection ext.TestSelection, tests *testMeter) (stopped bool, err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	// A second Ctrl-C ends the run along with this command.
	defer onInterrupt(func() {
		if _, refused := ext.TestCancel.Call(ctx, api, ext.TestRunRef{Run: tests.run}); refused != nil {
			giveUp(refused)
		}
	})()
	started := time.Now()
	report, err := ext.TestRun.Call(ctx, api, ext.TestRequest{TestSelection: selection, Run: tests.run})
	if err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	err = errors.Join(s.print(report, func(out io.Writer) {
		switch {
		case report.Stopped || report.Counts.Total > 0:
			fmt.Fprintf(out, "%s in %.1f s\n", sumUpTests(report), time.Since(started).Seconds())
		case report.Blocked():
			fmt.Fprintln(out, "No test ran.")
		case selection.Stale && len(report.Tests) == 0:
			fmt.Fprintln(out, "No test is stale.")
		default:
			fmt.Fprintln(out, noTests)
		}
	}), tellTestNotices(report.Notices))
	if err == nil && (report.Stopped || report.Counts.Failed > 0) {
		err = errReported
	}
	return report.Stopped, err
}

func sumUpTests(report ext.TestReport) string {
	c := report.Counts
	summary := green.paint(fmt.Sprint(c.Passed, " passed"))
	if c.Failed > 0 {
		summary += ", " + red.paint(fmt.Sprint(c.Failed, " failed"))
	}
	if c.Skipped > 0 {
		summary += fmt.Sprint(", ", c.Skipped, " skipped")
	}
	if report.Stopped {
		summary = "Stopped: " + summary
	}
	return summary
}

// tellTestNotices fails the command if some tests could not be looked for, since "all passed" would then mislead.
func tellTestNotices(notices []ext.Notice) error {
	for _, notice := range notices {
		fmt.Fprintln(os.Stderr, yellow.paint(notice.Text))
	}
	if slices.ContainsFunc(notices, func(n ext.Notice) bool { return n.Level == ext.LevelError }) {
		return errReported
	}
	return nil
}
