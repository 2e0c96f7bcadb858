package covertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"lanehand/coverage"
	"lanehand/server/proc"
)

type scenarioKey struct{}

// scenario is the state of one script.
type scenario struct {
	*testscript.TestScript
	language coverage.Language
	engine   *coverage.Engine
	w        *coverage.Workspace
	base     proc.Env
	home     string
	script   string
	last     []coverage.State
	// initial is the script's own environment before its first command.
	initial proc.Env
	// found has the faults of the last builds command.
	found []coverage.Failure
	// verdicts are what readPlain made of the plain command.
	verdicts  []Verdict
	readPlain func(Plain) ([]Verdict, error)
	// undos holds the path and content that each replace overwrote.
	undos [][2]string
	// midRun holds the arguments of a during command.
	midRun []string
	// hadSpare is true if the last run had a runner that was started ahead.
	hadSpare bool
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"run": command(0, func(s *scenario, specs []string) {
		s.expect("failed", failed(s.run(coverage.Selection{Specs: specs})), nil)
	}),
	"run-stale": command(0, func(s *scenario, names []string) {
		ran := s.run(coverage.Selection{Stale: true})
		if s.expect("failed", failed(ran), nil); len(names) > 0 {
			s.expect("run", ran, names)
		}
	}),
	"fails": command(1, func(s *scenario, names []string) {
		s.expect("failed", failed(s.run(coverage.Selection{})), names)
	}),
	"fails-stale": command(1, func(s *scenario, names []string) {
		s.expect("failed", failed(s.run(coverage.Selection{Stale: true})), names)
	}),
	"quick":      command(0, (*scenario).quick),
	"unrecorded": command(0, (*scenario).unrecorded),
	"record":     command(0, (*scenario).record),
	"failure": command(2, func(s *scenario, args []string) {
		s.each(failed(s.last), args[0], args[1], func(t coverage.State) string { return describe(t.Failure) })
	}),
	"status": command(2, func(s *scenario, args []string) {
		s.each(s.list(), args[0], args[1], func(t coverage.State) string { return string(t.Status) })
	}),
	"reason": command(2, func(s *scenario, args []string) {
		s.each(s.list(), args[0], args[1], func(t coverage.State) string { return t.Stale })
	}),
	"tests": command(0, func(s *scenario, names []string) { s.expect("listed", s.list(), names) }),
	"stale": command(0, func(s *scenario, names []string) {
		s.expect("stale", slices.DeleteFunc(s.list(), func(t coverage.State) bool { return t.Stale == "" }), names)
	}),
	"problems":  command(0, (*scenario).problems),
	"blocked":   command(1, (*scenario).blocked),
	"plain":     command(1, (*scenario).runPlain),
	"agrees":    command(0, (*scenario).agrees),
	"builds":    command(1, (*scenario).builds),
	"faults":    command(0, (*scenario).faults),
	"unchecked": command(1, (*scenario).unchecked),
	"near":      command(1, (*scenario).near),
	"ran-on":    command(1, (*scenario).ranOn),
	"covers":    command(1, (*scenario).covers),
	"run-by":    command(1, (*scenario).runBy),
	"inert":     command(1, (*scenario).inert),
	"totals":    command(0, (*scenario).totals),
	"replace":   command(3, func(s *scenario, args []string) { s.Check(s.replace(args[0], args[1], args[2])) }),
	"windows":   command(1, (*scenario).windows),
	"undo":      command(0, (*scenario).undo),
	"during":    command(4, func(s *scenario, args []string) { s.midRun = args }),
	"set":       command(1, (*scenario).set),
	"spare":     command(0, func(s *scenario, _ []string) { s.expectSpare(true) }),
	"cold":      command(0, func(s *scenario, _ []string) { s.expectSpare(false) }),
	"restart":   command(0, func(s *scenario, _ []string) { s.engine = coverage.Open(s.cache(), s.language) }),
	"worktree":  command(0, (*scenario).worktree),
}

func command(minArgs int, do func(*scenario, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("this command takes at least %d arguments, and no !", minArgs)
		}
		s := ts.Value(scenarioKey{}).(*scenario)
		s.TestScript = ts
		s.w.Env = s.base.With(s.variables()...)
		do(s, args)
	}
}

// variables returns what the script's env commands have set so far.
func (s *scenario) variables() []string {
	script, _ := os.ReadFile(s.script)
	var set []string
	for line := range strings.Lines(string(script)) {
		if assignment, ok := strings.CutPrefix(line, "env "); ok {
			name, _, _ := strings.Cut(strings.TrimPrefix(assignment, "'"), "=")
			if value := s.Getenv(name); value != "" && value != s.initial.Get(name) {
				set = append(set, name+"="+value)
			}
		}
	}
	return set
}

func (s *scenario) cache() string { return filepath.Join(s.home, "cache") }

func (s *scenario) problems(texts []string) {
	report, err := s.engine.List(context.Background(), s.w)
	s.Check(err)
	if !slices.EqualFunc(report.Problems, texts, strings.Contains) {
		s.Fatalf("the problems are %q", report.Problems)
	}
}

func (s *scenario) blocked(args []string) {
	s.problems(args[:1])
	outcome, err := s.engine.Run(context.Background(), s.w, coverage.Selection{}, func(coverage.Event) {})
	s.Check(err)
	report, err := s.engine.List(context.Background(), s.w)
	s.Check(err)
	if len(outcome.Tests) > 0 || !slices.Equal(outcome.Problems, report.Problems) {
		s.Fatalf("a run gave %d results, and the problems %q", len(outcome.Tests), outcome.Problems)
	}
	s.expect("listed", report.Tests, args[1:])
	for _, test := range report.Tests {
		if test.Status != "" || !strings.Contains(test.Stale, args[0]) {
			s.Fatalf("%s has the status %q, and is stale because %q", test.ID(), test.Status, test.Stale)
		}
	}
}

func (s *scenario) list() []coverage.State {
	report, err := s.engine.List(context.Background(), s.w)
	s.Check(err)
	if len(report.Problems) > 0 {
		s.Fatalf("problems: %q", report.Problems)
	}
	return slices.Clone(report.Tests)
}

func (s *scenario) run(selection coverage.Selection) []coverage.State {
	var editing error
	used := s.w.Spares.Used()
	defer func() { s.hadSpare = s.w.Spares.Used() > used }()
	outcome, err := s.engine.Run(context.Background(), s.w, selection, func(e coverage.Event) {
		if s.midRun != nil && e.Kind == coverage.Started && e.Matches(s.midRun[0]) {
			editing, s.midRun = s.replace(s.midRun[1], s.midRun[2], s.midRun[3]), nil
		}
	})
	s.Check(err)
	s.Check(editing)
	if len(outcome.Problems) > 0 || s.midRun != nil {
		s.Fatalf("problems: %q; edits that never came due: %q", outcome.Problems, s.midRun)
	}
	s.last = outcome.Tests
	return outcome.Tests
}

// coverageAt returns a file's coverage, and where in its Lines a line is, or -1.
func (s *scenario) coverageAt(place string) (*coverage.FileCoverage, int) {
	file, line := coverage.SplitLine(place)
	covered, err := s.engine.Coverage(context.Background(), s.w, file)
	s.Check(err)
	return covered, slices.IndexFunc(covered.Lines, func(l coverage.LineCoverage) bool { return l.Line == line })
}

func (s *scenario) inert(args []string) {
	if _, at := s.coverageAt(args[0]); at >= 0 {
		s.Fatalf("a statement is at %s", args[0])
	}
}

func (s *scenario) covers(args []string) {
	covered, at := s.coverageAt(args[0])
	if at < 0 {
		s.Fatalf("no statement is at %s", args[0])
	}
	var tests []coverage.State
	for _, i := range covered.Lines[at].Tests {
		tests = append(tests, covered.Tests[i])
	}
	s.expect("covering", tests, args[1:])
}

func (s *scenario) runBy(args []string) {
	covered, err := s.engine.Coverage(context.Background(), s.w, args[0])
	s.Check(err)
	s.expect("running the file", covered.Tests, args[1:])
}

func (s *scenario) totals(want []string) {
	summaries, err := s.engine.Summary(context.Background(), s.w)
	s.Check(err)
	var files []string
	for _, summary := range summaries {
		files = append(files, summary.File)
	}
	if !slices.Equal(files, want) {
		s.Fatalf("the totals count %q", files)
	}
}

var escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t")

func (s *scenario) replace(file, old, replacement string) error {
	content, err := os.ReadFile(s.w.Abs(file))
	if err != nil {
		return err
	}
	old = escapes.Replace(old)
	if count := strings.Count(string(content), old); count != 1 {
		return fmt.Errorf("%s holds %q %d times, not once", file, old, count)
	}
	s.undos = append(s.undos, [2]string{file, string(content)})
	content = []byte(strings.Replace(string(content), old, escapes.Replace(replacement), 1))
	if s.midRun == nil {
		return os.WriteFile(s.w.Abs(file), content, 0o644)
	}
	// A running test must not find the file half written.
	whole := s.w.Root + " replacement"
	return errors.Join(os.WriteFile(whole, content, 0o644), os.Rename(whole, s.w.Abs(file)))
}

func (s *scenario) windows(files []string) {
	for _, file := range files {
		s.Check(os.WriteFile(s.w.Abs(file), asOnWindows([]byte(s.ReadFile(file))), 0o644))
	}
}

func (s *scenario) undo([]string) {
	if len(s.undos) == 0 {
		s.Fatalf("nothing to undo")
	}
	last := s.undos[len(s.undos)-1]
	s.undos = s.undos[:len(s.undos)-1]
	s.Check(os.WriteFile(s.w.Abs(last[0]), []byte(last[1]), 0o644))
}

func (s *scenario) set(args []string) {
	settings := &s.w.Settings
	lists := map[string]*[]string{
		"frameworks": &settings.Frameworks, "exclude": &settings.Exclude, "command": &settings.Command,
		"python": &settings.Python, "node": &settings.Node,
	}
	if framework, ok := strings.CutPrefix(args[0], "args."); ok {
		settings.Args = map[string][]string{framework: args[1:]}
	} else if list := lists[args[0]]; list != nil {
		*list = args[1:]
	} else if args[0] == "timeout" {
		var err error
		settings.Timeout, err = time.ParseDuration(strings.Join(args[1:], ""))
		s.Check(err)
	} else if args[0] == "serial" {
		settings.Serial = true
	} else {
		s.Fatalf("there is no setting %s", args[0])
	}
}

func (s *scenario) worktree([]string) {
	copied := s.w.Root + " copy"
	s.Check(os.CopyFS(copied, os.DirFS(s.w.Root)))
	s.w.Origin, s.w.Root = s.w.Root, copied
	s.Check(s.Chdir(copied))
}
