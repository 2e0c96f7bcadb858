package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) coverageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "coverage [FILE[:LINE]]",
		Short: "Show which tests run a file's lines; with no file, how much of each is covered",
		Args:  arguments(0, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if len(args) == 0 {
				return show(ctx, s, api, ext.TestCoverageSummary, ext.None{}, printCoverageSummary)
			}
			place := ext.ParseSourcePlace(args[0])
			covered, err := ext.TestCoverage.Call(ctx, api, place)
			if err != nil {
				return err
			}
			return errors.Join(s.print(covered, func(out io.Writer) {
				if place.Line == 0 {
					printFileCoverage(out, covered)
				} else {
					printLineCoverage(out, covered, place.Line)
				}
			}), tellTestNotices(covered.Notices))
		}),
	}
}

func printCoverageSummary(out io.Writer, files []ext.FileCoverage) {
	tabulate(out, files, "No coverage is recorded yet. `lanehand test` records it.", func(f ext.FileCoverage) []string {
		return []string{f.File, fmt.Sprintf("%d of %s", f.Covered, count(f.Runnable, "line"))}
	})
}

// namedPerStretch is how many tests a line of the table names.
const namedPerStretch = 3

func printFileCoverage(out io.Writer, covered ext.LineCoverage) {
	fmt.Fprintf(out, "%s: %d of %s covered, by %s\n", plain(covered.File), covered.Covered, count(covered.Runnable, "line"), count(len(covered.Tests), "test"))
	var rows [][]string
	covered.Stretches(func(numbers string, line ext.CoveredLine) {
		tests := strings.Join(line.Tests[:min(line.Count, namedPerStretch)], ", ")
		if line.Count == 0 {
			tests = "not covered"
		} else if line.Count > namedPerStretch {
			tests += fmt.Sprintf(" and %d more", line.Count-namedPerStretch)
		}
		rows = append(rows, []string{numbers, tests})
	})
	table(out, rows)
}

func printLineCoverage(out io.Writer, covered ext.LineCoverage, line int) {
	if len(covered.Lines) == 0 {
		fmt.Fprintf(out, "No statement is on %s:%d.\n", plain(covered.File), line)
		return
	}
	fmt.Fprintf(out, "%s:%d is run by %s\n", plain(covered.File), line, count(len(covered.Tests), "test"))
	for _, test := range covered.Tests {
		if fmt.Fprint(out, plain(test.ID)); test.Stale {
			fmt.Fprint(out, "  ", yellow.paint("stale: "+test.Reason))
		}
		fmt.Fprintln(out)
	}
}
