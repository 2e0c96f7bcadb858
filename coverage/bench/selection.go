//go:build unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// trial is what one fault did.
type trial struct {
	selected int
	// failed are the tests that it broke in a full run; missed, those of them that were not selected.
	failed, missed []string
	unbuilt, hung  bool
}

// tally sums the trials of one kind.
type tally struct {
	faults, breaking, failed, missed, selected int
	shares
}

// compilerOutput tells a fault that does not compile, which tests nothing, from one that crashes at start.
var compilerOutput = regexp.MustCompile(`(?m)^# \S+.*\n.*\.go:\d+|^error.*\n *--> |^\[ERROR\] .*\.java:\[`)

// census averages over every line that a fault could be seeded in, and so has none of a sample's noise.
func (b *bench) census(s *seeder) {
	var sum shares
	for _, line := range s.sites[inFunction] {
		sum.add(line.shares)
	}
	lines := len(s.sites[inFunction])
	fmt.Printf("\nTests for a line in a function: the mean of all %d that are run\n", lines)
	fmt.Printf("  %6s  run it themselves (the floor)\n", b.share(sum.direct, lines))
	fmt.Printf("  %6s  run it, or share set-up or a kept value that does\n", b.share(sum.credited, lines))
	fmt.Printf("  %6s  run any line of its file\n", b.share(sum.fileLevel, lines))
}

// share is the mean of some counts of tests, as a part of all tests.
func (b *bench) share(sum, counts int) string {
	if sum == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(sum)/float64(counts*len(b.baseline)))
}

// selection seeds faults, and compares what is selected with what fails in a full run.
func (b *bench) selection(s *seeder) error {
	tallies, missed := map[string]*tally{inFunction: {}, topLevel: {}, inData: {}}, 0
	for done := 0; done < b.faults || b.edits > 0 && len(s.timely) <= b.edits; {
		f, err := s.next(mix[done%len(mix)])
		if err != nil {
			return err
		}
		var t trial
		if err := b.with(f, func() (err error) { t, err = b.try(b.selector); return err }); err != nil {
			return err
		}
		if t.unbuilt {
			continue
		}
		if done++; f.kind == inFunction && !t.hung {
			s.timely = append(s.timely, f)
		}
		fmt.Fprintf(os.Stderr, "%d %s:%d %s: %d run it, %d selected, %d fail, missed %q\n",
			done, f.file, f.line, f.kind, f.direct, t.selected, len(t.failed), t.missed)
		sum := tallies[f.kind]
		sum.faults, sum.breaking, sum.failed = sum.faults+1, sum.breaking+min(1, len(t.failed)), sum.failed+len(t.failed)
		sum.missed, sum.selected = sum.missed+len(t.missed), sum.selected+t.selected
		sum.add(f.shares)
		missed += len(t.missed)
	}
	const row = "%-18s %6v %9v %8v %7v %9s %7s %11s\n"
	for _, kind := range []string{inFunction, topLevel, inData} {
		sum := tallies[kind]
		if sum.faults == 0 {
			continue
		}
		if kind == inFunction {
			fmt.Printf("\n"+row, "Seeded faults", "faults", "breaking", "failures", "missed", "selected", "floor", "file-level")
		}
		fmt.Printf(row, "  "+kind, sum.faults, sum.breaking, sum.failed, sum.missed,
			b.share(sum.selected, sum.faults), b.share(sum.direct, sum.faults), b.share(sum.fileLevel, sum.faults))
	}
	more, err := b.tryEveryday(s)
	if missed += more; missed > 0 {
		return fmt.Errorf("%d failing tests were not selected", missed)
	}
	return err
}

func (b *bench) tryEveryday(s *seeder) (missed int, err error) {
	if b.edits == 0 {
		return 0, nil
	}
	edits, err := s.everydayEdits()
	if b.timesOnly && !s.project.Compiled {
		s.everyday = edits
		return 0, err
	}
	for _, f := range edits {
		var t trial
		if err := b.with(f, func() (err error) { t, err = b.try(b.selector); return err }); err != nil {
			return 0, err
		}
		if !t.unbuilt {
			fmt.Printf("  %s: %s selected, %d failures, %d missed\n", f.kind, b.share(t.selected, 1), len(t.failed), len(t.missed))
			s.everyday, missed = append(s.everyday, f), missed+len(t.missed)
		}
	}
	return missed, err
}

// try compares what an engine selects on the files as they are with what fails in a full run.
func (b *bench) try(selector *coverage.Engine) (trial, error) {
	var t trial
	report, err := selector.List(b.ctx, b.w, b.specs...)
	if err != nil {
		return t, err
	}
	// A test that the fault brings into being has never run, so only the fresh ones can be missed.
	fresh := map[string]bool{}
	for _, test := range report.Tests {
		if test.Stale == "" {
			fresh[test.ID()] = true
		}
	}
	for _, test := range b.baseline {
		if !fresh[test.ID()] {
			t.selected++
		}
	}
	if err := b.findFailures(&t); err != nil || t.unbuilt {
		return t, err
	}
	t.missed = slices.DeleteFunc(slices.Clone(t.failed), func(id string) bool { return !fresh[id] })
	if len(t.missed) == 0 {
		return t, nil
	}
	// A test that goes by the clock may fail once on a busy machine.
	var again trial
	err = b.findFailures(&again)
	t.missed = slices.DeleteFunc(t.missed, func(id string) bool { return !slices.Contains(again.failed, id) })
	return t, err
}

func (b *bench) findFailures(t *trial) error {
	results, err := b.run(b.runner, coverage.Selection{})
	for _, result := range results {
		if result.Status != coverage.Failed || b.failing[result.ID()] {
			continue
		}
		t.hung = t.hung || strings.Contains(result.Failure.Message, "time limit") || strings.Contains(result.Failure.Message, "out of memory")
		if result.Name != "" {
			t.failed = append(t.failed, result.ID())
			continue
		}
		t.unbuilt = t.unbuilt || compilerOutput.MatchString(result.Failure.Output)
		// A file that fails as a whole takes all its tests with it.
		for _, test := range b.baseline {
			if test.File == result.File {
				t.failed = append(t.failed, test.ID())
			}
		}
	}
	return err
}
