//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/coverage"
	"lanehand/coverage/all"
)

// thinking is the time between a run and the next edit, in which a spare runner gets ready.
const thinking = time.Second

// editor runs the stale tests, with an engine that has seen each earlier edit. It records plain runs afterwards, untimed.
func (b *bench) editor(name string) (*contender, error) {
	engine, err := b.copyOfSelector(name)
	w := *b.w
	w.Spares = &coverage.Spares{}
	b.cleanups = append(b.cleanups, w.Spares.Close)
	c := &contender{name: name}
	c.run = func(string) error {
		outcome, err := engine.Run(b.ctx, &w, coverage.Selection{Stale: true, Quick: true, Specs: b.specs}, func(coverage.Event) {})
		if err == nil {
			c.ran = outcome.Tests
		}
		return err
	}
	c.settle = func() error {
		_, err := engine.Record(b.ctx, b.w, coverage.State.AwaitsRecording)
		return err
	}
	return c, err
}

// chiefReason is the one for which most of the tests were chosen.
func chiefReason(tests []coverage.State) (chief string, count int) {
	counts := map[string]int{}
	for _, test := range tests {
		counts[test.Stale]++
		if counts[test.Stale] > count {
			chief, count = test.Stale, counts[test.Stale]
		}
	}
	return chief, count
}

// copyOfSelector returns an engine that knows the first full run, and nothing since.
func (b *bench) copyOfSelector(name string) (*coverage.Engine, error) {
	cache := filepath.Join(b.scratch, name)
	err := errors.Join(os.RemoveAll(cache), os.CopyFS(cache, os.DirFS(filepath.Join(b.scratch, "selector"))))
	return coverage.Open(cache, all.Languages()...), err
}

// editToResult times the run that follows each edit: faults in functions, and then one of each everyday kind.
func (b *bench) editToResult(s *seeder) error {
	if b.edits == 0 {
		return nil
	}
	ours, err := b.editor("lanehand")
	if err != nil {
		return err
	}
	built, err := b.editor("lanehand, once built")
	if err != nil {
		return err
	}
	others := b.contenders(append([][]string{b.plain}, b.reruns...)...)
	editors, rebuilt := []*contender{ours}, b.contenders(b.plain)[0]
	// Those of one group share a build.
	groups := slices.Collect(slices.Chunk(append([]*contender{ours}, others...), 1))
	if s.project.Compiled {
		editors = append(editors, built)
		groups[0], groups[1] = append(groups[0], built), append(groups[1], rebuilt)
	}
	edits := slices.Concat(s.timely[:min(b.edits, len(s.timely))], s.everyday)
	for _, f := range edits {
		if err := b.timeEdit(f, editors, groups); err != nil {
			return err
		}
		last := len(ours.wall) - 1
		fmt.Fprintf(os.Stderr, "%s:%d %s: %.2f s, and %.2f s for all; of CPU time, %.2f s and %.2f s\n",
			f.file, f.line, f.kind, ours.wall[last], others[0].wall[last], ours.cpu[last], others[0].cpu[last])
		reason, count := chiefReason(ours.ran)
		fmt.Fprintf(os.Stderr, "  %d tests ran, %d of them as %q\n", len(ours.ran), count, reason)
	}
	fmt.Printf("\nFrom an edit to the results, over %d edits: elapsed means; lanehand's over that, and its worst edit's\n", len(edits))
	for _, other := range others {
		printRatio(ours, other)
	}
	if s.project.Compiled {
		printRatio(built, rebuilt)
	}
	return nil
}

func (b *bench) timeEdit(f fault, editors []*contender, groups [][]*contender) error {
	// Whatever failed on the last edit must pass again first.
	for _, editor := range editors {
		if err := errors.Join(editor.run(""), editor.settle()); err != nil {
			return err
		}
	}
	for _, group := range groups {
		// Our next spare gets ready, and then slows nobody.
		time.Sleep(thinking)
		// A comment makes the content new to every build cache.
		fresh := f
		fresh.content = fmt.Appendf(slices.Clone(f.content), "\n%s %d\n", dialectOf(f.file).comment, time.Now().UnixNano())
		err := b.with(fresh, func() (err error) {
			for _, c := range group {
				err = errors.Join(err, c.measure(f.file))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func printRatio(ours, other *contender) {
	var worst float64
	for i, took := range ours.wall {
		worst = max(worst, took/other.wall[i])
	}
	fmt.Printf("  %5.2f s for %s, %5.2f s for %s: %.2f, at worst %.2f\n",
		mean(ours.wall), ours.name, mean(other.wall), other.name, mean(ours.wall)/mean(other.wall), worst)
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}
