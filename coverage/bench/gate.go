//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/coverage"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// gate makes changes as tasks, and counts which of them land. The scratch copy follows what has landed.
type gate struct {
	*seeder
	// usual has the default settings; ungated, the regimen "none".
	usual, ungated *repository
	// survivors counts the harmless changes that are seeded edits which no test notices; endless, the edits left out.
	survivors, endless int
	// These are in seconds. plain has the full runs that passed, and added what the gate adds to each harmless change.
	plain, untested, added, refused []float64
	landed, held                    []string
}

// gateTrial fails if a change that breaks the plain run lands, or if one that does not is held.
func (b *bench) gateTrial(s *seeder, folder string) error {
	if err := harness.Build(b.TempDir()); err != nil {
		return err
	}
	g := &gate{seeder: s, usual: b.newRepository(folder, ""), ungated: b.newRepository(folder, "none")}
	passes, err := g.passes(b.plain)
	if passes && b.types != nil {
		passes, err = g.passes(b.types)
	}
	if !passes {
		return errors.Join(err, errors.New("the plain run and the type check must pass before any change"))
	}
	started := time.Now()
	// The first task finds no recording, and so is timed apart.
	for len(g.added) == 0 && err == nil {
		err = g.tryNeutral()
	}
	for n := 0; len(g.refused) < b.tasks && err == nil; n++ {
		err = g.trySeeded(mix[n%len(mix)])
	}
	for len(g.added) <= b.tasks && err == nil {
		err = g.tryNeutral()
	}
	if err != nil {
		return err
	}
	return g.report(time.Since(started))
}

// trySeeded makes a seeded edit as a fault if the plain run fails, or else as a harmless change.
func (g *gate) trySeeded(kind string) error {
	f, err := g.next(kind)
	if err != nil {
		return err
	}
	breaks, harmless, err := g.classify(f)
	switch {
	case err != nil:
		return err
	case breaks:
		g.refuse(f)
	case harmless && len(g.added) <= g.tasks:
		g.survivors++
		return g.land(f)
	}
	return nil
}

func (g *gate) tryNeutral() error {
	f, err := g.neutral(len(g.added))
	if err != nil {
		return err
	}
	_, harmless, err := g.classify(f)
	if err != nil || !harmless {
		return err
	}
	return g.land(f)
}

// classify finds the truth about an edit. One that hangs, or that fails only the type check, is of neither kind.
func (g *gate) classify(f fault) (breaks, harmless bool, err error) {
	err = g.with(f, func() error {
		started := time.Now()
		passes, err := g.passes(g.options.plain)
		breaks = err == nil && !passes
		if !passes {
			return err
		}
		g.plain = append(g.plain, time.Since(started).Seconds())
		harmless = true
		if g.types != nil {
			harmless, err = g.passes(g.types)
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		g.endless++
		return false, false, nil
	}
	return breaks, harmless, err
}

func (g *gate) passes(argv []string) (bool, error) {
	ctx, cancel := context.WithTimeout(g.ctx, g.settings.Timeout)
	defer cancel()
	err := coverage.Exec(ctx, g.w.Command(".", argv...))
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if _, failed := errors.AsType[*proc.ExitError](err); failed {
		return false, nil
	}
	return err == nil, err
}

func (g *gate) refuse(f fault) {
	a := g.usual.attempt(f)
	g.refused = append(g.refused, a.seconds)
	fmt.Fprintf(os.Stderr, "fault %d: %s\n", len(g.refused), a)
	if a.landed {
		g.landed = append(g.landed, a.String())
		g.usual.Run("git", "revert", "--no-edit", "HEAD")
	}
}

func (g *gate) land(f fault) error {
	a := g.usual.attempt(f)
	without := g.ungated.attempt(f)
	g.untested = append(g.untested, without.seconds)
	g.added = append(g.added, a.seconds-without.seconds)
	fmt.Fprintf(os.Stderr, "harmless %d: %s\n", len(g.added)-1, a)
	if !without.landed {
		return fmt.Errorf("a task did not land even with no tests: %s", without)
	}
	if !a.landed {
		g.held = append(g.held, a.String())
		g.usual.Write(f.file, string(f.content))
		g.usual.Run("git", "commit", "-qam", "Keep in step")
	}
	return os.WriteFile(filepath.Join(g.w.Root, f.file), f.content, 0o644)
}

func (g *gate) report(took time.Duration) error {
	fmt.Printf("\nChanges made as tasks, with default settings, in %v\n", took.Round(time.Second))
	fmt.Printf("  %d of %d that fail the plain run landed; %d more hang it, and were left out\n",
		len(g.landed), len(g.refused), g.endless)
	fmt.Printf("  %d of %d harmless ones were held, the first task included; %d are seeded edits that no test notices\n",
		len(g.held), len(g.added), g.survivors)
	fmt.Printf("\nElapsed seconds: the median, and the worst\n")
	row := func(what string, seconds []float64) {
		fmt.Printf("  %6.2f  %6.2f  %s\n", median(seconds), slices.Max(seconds), what)
	}
	row("the plain full run after an edit", g.plain)
	row("a task under the regimen none, from adding it to its commit", g.untested)
	row("what the gate adds to a harmless task", g.added[1:])
	row("what it adds to the first task, with no recording", g.added[:1])
	row("a faulty task, through all its rounds to the refusal", g.refused)
	var wrong []error
	for _, attempt := range slices.Concat(g.landed, g.held) {
		wrong = append(wrong, errors.New(attempt))
	}
	return errors.Join(wrong...)
}
