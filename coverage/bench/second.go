//go:build unix

package main

import (
	"fmt"
	"os"

	"lanehand/coverage"
)

// secondEdits seeds one fault, runs its tests plainly, and seeds another before they are recorded.
func (b *bench) secondEdits(s *seeder) error {
	var plain, failed, missed int
	for range b.pairs {
		engine, err := b.copyOfSelector("pairs")
		if err != nil {
			return err
		}
		first, err := s.next(inFunction)
		if err != nil {
			return err
		}
		err = b.with(first, func() error {
			selection := coverage.Selection{Stale: true, Quick: true, Specs: b.specs}
			outcome, err := engine.Run(b.ctx, b.w, selection, func(coverage.Event) {})
			if err != nil {
				return err
			}
			// The first has moved no line.
			second, err := s.next(inFunction)
			if err != nil {
				return err
			}
			return b.with(second, func() error {
				t, err := b.try(engine)
				fmt.Fprintf(os.Stderr, "%s:%d, then %s:%d: %d unrecorded, %d selected, %d fail, missed %q\n",
					first.file, first.line, second.file, second.line, len(outcome.Unrecorded), t.selected, len(t.failed), t.missed)
				if !t.unbuilt {
					plain, failed, missed = plain+len(outcome.Unrecorded), failed+len(t.failed), missed+len(t.missed)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	if b.pairs > 0 {
		fmt.Printf("\n%d second faults, made while %d tests in all were unrecorded: %d failures, %d missed\n", b.pairs, plain, failed, missed)
	}
	if missed > 0 {
		return fmt.Errorf("%d failing tests were not selected after a second edit", missed)
	}
	return nil
}
