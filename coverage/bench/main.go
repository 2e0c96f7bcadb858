//go:build unix

// Command bench measures recording and selection on a scratch copy of a real project, or with -tasks which changes
// land through the real binary. That builds the binary, and so must be run in this module.
//
//	go run ./coverage/bench [flags] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/shell"

	"lanehand/coverage"
)

type options struct {
	rounds, faults, edits, pairs int
	seed                         uint64
	// plain and peers are other ways to run the tests, to compare recording with; rerun, to compare selection with.
	plain         []string
	peers, reruns [][]string
	specs         []string
	sources, data string
	timesOnly     bool
	// tasks, unless 0, asks for the trial of the gate in place of the others. types is a check beside the plain run.
	tasks    int
	types    []string
	settings coverage.Settings
}

// memoryLimit keeps a seeded endless loop from taking the machine's memory.
const memoryLimit = 3 << 30

func main() {
	o := options{settings: coverage.Settings{Args: map[string][]string{}}}
	words := func(name, usage string, set func([]string)) {
		flag.Func(name, usage, func(text string) error {
			fields, err := shell.Fields(text, nil)
			set(fields)
			return err
		})
	}
	flag.IntVar(&o.rounds, "rounds", 7, "timed runs for the cost of recording")
	flag.IntVar(&o.faults, "faults", 70, "faults to seed")
	flag.IntVar(&o.edits, "edits", 3, "faults to time from save to result, beside four everyday edits")
	flag.IntVar(&o.pairs, "pairs", 0, "faults to seed after another one has had a plain run, and before its recording")
	flag.BoolVar(&o.timesOnly, "times-only", false, "time the everyday edits without looking for missed failures, unless they need a build")
	flag.IntVar(&o.tasks, "tasks", 0, "make so many faulty and harmless changes as tasks, in place of all else")
	flag.Uint64Var(&o.seed, "seed", 1, "seed for choosing faults")
	flag.StringVar(&o.sources, "sources", "**", "`glob` of the sources to seed faults in; test files never are")
	flag.StringVar(&o.data, "data", "**/{testdata,fixtures}/**", "`glob` of the data files to seed faults in")
	flag.DurationVar(&o.settings.Timeout, "timeout", 20*time.Second, "time limit of each test")
	words("plain", "`command` that runs the same tests without recording", func(w []string) { o.plain = w })
	words("types", "`command` that a harmless change must also pass", func(w []string) { o.types = w })
	words("peer", "`command` of another recorder; may be repeated", func(w []string) { o.peers = append(o.peers, w) })
	words("rerun", "`command` that people run after an edit to {file}; may be repeated", func(w []string) { o.reruns = append(o.reruns, w) })
	words("specs", "test files or `folders` to keep to", func(w []string) { o.specs = w })
	words("exclude", "`globs` of test files to leave out", func(w []string) { o.settings.Exclude = w })
	words("frameworks", "`names` of the frameworks to use", func(w []string) { o.settings.Frameworks = w })
	words("python", "`command` that starts Python", func(w []string) { o.settings.Python = w })
	words("node", "`command` that starts Node", func(w []string) { o.settings.Node = w })
	words("args", "a framework's name, then further `arguments` for it", func(w []string) {
		if len(w) > 0 {
			o.settings.Args[w[0]] = w[1:]
		}
	})
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(folder string, o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryLimit, Max: memoryLimit}); err != nil {
		return err
	}
	if o.plain == nil && o.rounds+o.tasks+o.edits > 0 {
		return errors.New("give -plain, the command to compare with, or -rounds 0 -edits 0")
	}
	scratch, err := os.MkdirTemp("", "lanehand-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, err := newBench(ctx, folder, scratch, o)
	if err != nil {
		return err
	}
	fmt.Printf("\n== %s: %d tests, of which %d fail without a fault\n", filepath.Base(folder), len(b.baseline), len(b.failing))
	defer b.close()
	seeder, err := b.newSeeder()
	if err != nil {
		return err
	}
	if o.tasks > 0 {
		return b.gateTrial(seeder, folder)
	}
	if err := b.recording(); err != nil {
		return err
	}
	b.census(seeder)
	// A miss fails the command, but not before the other figures are out.
	return errors.Join(b.selection(seeder), b.secondEdits(seeder), b.editToResult(seeder))
}

func commandName(argv []string) string { return "`" + strings.Join(argv, " ") + "`" }
