package golang

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

func (l *language) Run(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) error {
	suites := l.suites(w, p, targets, r)
	if len(suites) == 0 {
		return nil
	}
	if !p.Detail.(*toolchain).atLeast(21) {
		return fmt.Errorf("recording needs Go 1.21 or later, and this is %s; upgrade it, or set command under [testing]", p.Toolchain)
	}
	o, err := l.prepare(ctx, w, p, patterns(w, p, suites), targets)
	if err != nil {
		return err
	}
	defer os.RemoveAll(o.dir)
	byPath := map[string]*suite{}
	for _, pkg := range o.packages {
		if s := suites[w.Rel(pkg.Dir)]; s != nil {
			s.importPath, byPath[pkg.ImportPath] = pkg.ImportPath, s
		}
	}
	for _, b := range o.binaries {
		s := byPath[b.ImportPath]
		if s == nil {
			continue
		}
		s.readTraces = func() map[string]*coverage.Trace { return o.traces(b, r) }
		if err := os.WriteFile(filepath.Join(o.dir, b.id+".skip"), []byte(strings.Join(s.skip, "\n")), 0o600); err != nil {
			return err
		}
		if len(s.tests) == b.testCount() {
			continue
		}
		// One "go test" has one -run, so each binary's recorder sets its own.
		if err := os.WriteFile(filepath.Join(o.dir, b.id+".run"), []byte(runPattern(s)), 0o600); err != nil {
			return err
		}
	}
	recorded := goTest(w, p, patterns(w, p, suites), o.flags()...)
	recorded.Env = recorded.Env.With("LANEHAND_TRACE=" + o.dir)
	if _, err := stream(ctx, recorded, byPath); err != nil {
		return err
	}
	for _, b := range o.binaries {
		if s := byPath[b.ImportPath]; s != nil && s.built {
			l.vetted.Store(b.Dir, o.fingerprint(b))
		}
	}
	maps.DeleteFunc(suites, func(_ string, s *suite) bool { return s.built })
	return runPlain(ctx, w, p, suites)
}

// Prebuild fills the build cache. Linking is left to the run, since the go command keeps no test programs.
func (l *language) Prebuild(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target) {
	var packages []string
	for _, target := range targets {
		packages = append(packages, pattern(w, p, path.Dir(target.File)))
	}
	packages = slices.Compact(slices.Sorted(slices.Values(packages)))
	o, err := l.prepare(ctx, w, p, packages, targets)
	if err != nil {
		return
	}
	defer os.RemoveAll(o.dir)
	_, _ = o.compile(ctx, packages, o.flags()...)
}

// runPlain runs, as they are, the packages that did not build. That gives the compiler's errors on the user's own
// text, and still gives results if the fault was the overlay's.
func runPlain(ctx context.Context, w *coverage.Workspace, p coverage.Project, suites map[string]*suite) error {
	if len(suites) == 0 {
		return nil
	}
	byPath := map[string]*suite{}
	for _, s := range suites {
		s.readTraces, byPath[s.importPath] = nil, s
	}
	command := goTest(w, p, patterns(w, p, suites), "-run="+runPattern(slices.Collect(maps.Values(suites))...))
	output, err := stream(ctx, command, byPath)
	for _, s := range suites {
		if !s.built && err == nil {
			s.breakFiles(buildFailure(command.Dir, output.of(s.failedBuild)))
		}
	}
	return err
}

// suites lists the targets' tests, and groups those that are to run by folder.
func (l *language) suites(w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) map[string]*suite {
	suites, constraints := map[string]*suite{}, buildContext(w, p)
	for _, target := range targets {
		selects, dir := target.Selects(), path.Dir(target.File)
		for _, test := range l.list(w, constraints, target.File, r) {
			if !selects(test.name) {
				continue
			}
			if suites[dir] == nil {
				suites[dir] = &suite{w: w, reporter: r, dir: dir, place: len(suites), tests: map[string]*testRun{}}
			}
			suites[dir].tests[test.name] = &testRun{result: coverage.Result{Test: test.in(target.File)}, parallel: test.parallel, outputs: map[string]*log{}}
		}
		if s := suites[dir]; s != nil {
			s.skip = append(s.skip, target.Skip...)
		}
	}
	return suites
}

func patterns(w *coverage.Workspace, p coverage.Project, suites map[string]*suite) []string {
	var patterns []string
	// The go command reports packages in the order in which they are named.
	for _, s := range slices.SortedFunc(maps.Values(suites), func(a, b *suite) int { return a.place - b.place }) {
		patterns = append(patterns, pattern(w, p, s.dir))
	}
	return patterns
}

func runPattern(suites ...*suite) string {
	var names []string
	for _, s := range suites {
		names = slices.AppendSeq(names, maps.Keys(s.tests))
	}
	slices.Sort(names)
	return "^(" + strings.Join(names, "|") + ")$"
}

// goTest puts our flags after the user's, so that they win, but before any -args.
func goTest(w *coverage.Workspace, p coverage.Project, packages []string, flags ...string) proc.Cmd {
	args, rest := w.Settings.Args[framework], []string(nil)
	if at := slices.Index(args, "-args"); at >= 0 {
		args, rest = args[:at], args[at:]
	}
	return w.Command(p.Dir, slices.Concat([]string{"go", "test", "-json", "-count=1"}, packages, args, flags, rest)...)
}

func (o *overlay) flags() []string {
	flags := []string{"-overlay=" + o.manifest()}
	// The recorder takes the place of the testing package's own log of files and variables.
	if o.p.Detail.(*toolchain).atLeast(23) {
		linker, _ := flagValue(o.w, o.p, "ldflags")
		flags = append(flags, "-ldflags="+strings.TrimSpace(linker+" -checklinkname=0"))
	}
	return flags
}
