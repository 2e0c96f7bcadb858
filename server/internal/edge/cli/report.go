package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) reportCommand() *cobra.Command {
	var picture string
	cmd := command("report", "Show a run of tasks: a timeline, outcomes, decisions, questions and tokens", cobra.NoArgs,
		s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			report, err := ext.GetReport.Call(ctx, api, ext.None{})
			if err == nil && picture != "" {
				err = os.WriteFile(picture, []byte(report.Picture), 0o644)
			}
			if err != nil {
				return err
			}
			return s.print(report, func(out io.Writer) { printReport(out, report) })
		}))
	cmd.Flags().StringVar(&picture, "svg", "", "also write the timeline to this `file`")
	return cmd
}

func printReport(out io.Writer, report ext.Report) {
	if len(report.Outcomes) == 0 {
		fmt.Fprintln(out, "No task has run yet.")
		return
	}
	fmt.Fprintln(out, bold.paint("Timeline, "+runTime(report.To-report.From)))
	for _, lane := range report.Lanes {
		fmt.Fprintf(out, "  %-12s %s\n", plain(lane.Queue), laneBars(lane, report.From, max(report.To-report.From, 1)))
	}
	var outcomes []string
	for _, state := range slices.Sorted(maps.Keys(report.Outcomes)) {
		outcomes = append(outcomes, fmt.Sprintf("%d %s", report.Outcomes[state], state))
	}
	share := "unknown"
	if report.ManagerShare != nil {
		share = fmt.Sprintf("%.1f%%", 100**report.ManagerShare)
	}
	fmt.Fprintf(out, "\n%s %s\n", bold.paint("Outcomes"), strings.Join(outcomes, ", "))
	spent := tokens(report.Usage) + cost(report.Usage)
	if report.ManagerCalls > 0 {
		spent += fmt.Sprintf("; the Manager's share is %s, in %s", share, count(report.ManagerCalls, "call"))
	}
	fmt.Fprintf(out, "%s %s\n", bold.paint("Tokens  "), spent)
	fmt.Fprintln(out, "\n"+bold.paint("Tasks"))
	for _, lane := range report.Lanes {
		for _, span := range lane.Spans {
			printSpan(out, span)
		}
	}
	if len(report.Questions) > 0 {
		fmt.Fprintln(out, "\n"+bold.paint("Open questions"))
	}
	for _, q := range report.Questions {
		fmt.Fprint(out, describeQuestion(q))
	}
	fmt.Fprintln(out, "\n"+bold.paint("Decisions"))
	printChanges(out, report.Changes)
}

func printSpan(out io.Writer, span ext.ReportSpan) {
	fmt.Fprintf(out, "  %-5s %-9s %s\n", span.Task, span.State, plain(span.Title))
	facts := factsOf(span.Tests, span.Cause, span.Summary)
	if span.Milliseconds > 0 {
		facts = slices.Insert(facts, 0, "worked "+runTime(span.Milliseconds))
	}
	if len(facts) > 0 {
		fmt.Fprintf(out, "%18s%s\n", "", faint.paint(strings.Join(facts, " · ")))
	}
}

var spanStyles = map[ext.TaskState]style{ext.TaskDone: green, ext.TaskReview: cyan, ext.TaskWaiting: yellow, ext.TaskFailed: red, ext.TaskRunning: bold}

func laneBars(lane ext.ReportLane, from, length int64) string {
	const width = 64
	var bars strings.Builder
	column := 0
	for _, span := range lane.Spans {
		start, end := max(column, int((span.From-from)*width/length)), int((span.To-from)*width/length)
		if start >= end {
			continue
		}
		label := "|"
		if end-start > len(span.Task) {
			label += span.Task
		}
		st, known := spanStyles[span.State]
		if !known {
			st = faint
		}
		bars.WriteString(strings.Repeat(" ", start-column) + st.paint(label+strings.Repeat("=", end-start-len(label))))
		column = end
	}
	return bars.String()
}
