//go:build unix

package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"lanehand/coverage"
)

// contender is one way to run tests, with what it took each time.
type contender struct {
	name      string
	run       func(edited string) error
	cpu, wall []float64
	// settle, for ours, records what has run plainly.
	settle func() error
	// ran, for ours, has the tests of the last run.
	ran []coverage.State
}

// measure counts our own CPU time, and that of every process that we wait for.
func (c *contender) measure(edited string) error {
	cpu, started := cpuTime(), time.Now()
	if err := c.run(edited); err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	c.cpu, c.wall = append(c.cpu, (cpuTime()-cpu).Seconds()), append(c.wall, time.Since(started).Seconds())
	return nil
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		// It fails only on a bad argument.
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func (b *bench) contenders(commands ...[]string) []*contender {
	var contenders []*contender
	for _, argv := range commands {
		contenders = append(contenders, &contender{name: commandName(argv), run: func(file string) error { return b.command(argv, file) }})
	}
	return contenders
}

// recording compares full runs, taking turns so that a change in the machine's load hits all alike.
func (b *bench) recording() error {
	if b.rounds == 0 {
		return nil
	}
	ours := &contender{name: "lanehand", run: func(string) error {
		_, err := b.run(b.runner, coverage.Selection{})
		return err
	}}
	contenders := slices.Insert(b.contenders(append([][]string{b.plain}, b.peers...)...), 1, ours)
	// The first round only fills caches.
	for range b.rounds + 1 {
		for _, c := range contenders {
			if err := c.measure(""); err != nil {
				return err
			}
		}
	}
	fmt.Printf("\nA full run: elapsed time, the median of %d, and its ratio to the plain run; then the ratio of CPU time\n", b.rounds)
	for _, c := range contenders {
		wall, cpu := median(c.wall[1:]), median(c.cpu[1:])
		fmt.Printf("  %6.2f s  %.2fx  %.2fx  %s\n", wall, wall/median(contenders[0].wall[1:]), cpu/median(contenders[0].cpu[1:]), c.name)
	}
	return nil
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
