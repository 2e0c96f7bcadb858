package rust

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// program is a built target that holds tests.
type program struct {
	message
	// env is what Cargo would have added to its environment.
	env     []string
	mapping func() (*programMap, error)
}

// test is one test of a program, or of the documentation if it has none.
type test struct {
	coverage.Test
	program *program
	// filter is its runner's name for it, and empty where the whole program is the test.
	filter string
}

func (l *language) Discover(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, files []string, r coverage.Reporter,
) error {
	targets := make([]coverage.Target, len(files))
	for i, file := range files {
		targets[i].File = file
	}
	return l.withTests(ctx, w, p, targets, r, func(*run, []test) error { return nil })
}

// list builds the workspace, and asks each program for its tests. Cargo itself lists those in the documentation.
func (r *run) list(ctx context.Context) ([]test, error) {
	_, filters := r.arguments()
	err := r.compile(ctx, append([]string{r.through("launch.sh"), "--", "--list"}, filters...)...)
	if err != nil || len(r.faults) > 0 {
		return nil, err
	}
	slices.SortFunc(r.artifacts, func(a, b message) int { return cmp.Compare(a.Target.Root, b.Target.Root) })
	var tests []test
	for _, artifact := range r.artifacts {
		env, err := os.ReadFile(filepath.Join(r.job, filepath.Base(artifact.Executable)+".env"))
		if err != nil || !artifact.Profile.Test {
			continue
		}
		p := &program{message: artifact, env: r.added(strings.Split(string(env), "\x00"))}
		p.mapping = sync.OnceValues(func() (*programMap, error) { return r.mapProgram(p) })
		found, err := r.testsOf(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("list the tests of %s: %w", r.w.Rel(p.Target.Root), err)
		}
		tests = append(tests, found...)
	}
	return numbered(append(tests, r.docTests()...)), nil
}

func (r *run) testsOf(ctx context.Context, p *program) ([]test, error) {
	if ownHarness(r.w.Text(p.Manifest), p.Target) {
		return []test{{Test: coverage.Test{File: r.w.Rel(p.Target.Root), Name: p.Target.Name}, program: p}}, nil
	}
	_, filters := r.arguments()
	c := p.command(os.DevNull, append([]string{"--list"}, filters...)...)
	out, err := proc.Output(ctx, r.w.CommandWith(c.Dir, c.Env, c.Argv...))
	modules := r.modules(p)
	var tests []test
	for line := range strings.SplitSeq(string(out), "\n") {
		if name, ok := strings.CutSuffix(line, ": test"); ok {
			tests = append(tests, test{Test: r.place(modules, name), program: p, filter: name})
		}
	}
	return tests, err
}

// command starts a test program as Cargo would. It is not wrapped, and its Env has only what is added.
func (p *program) command(profile string, args ...string) proc.Cmd {
	env := append(slices.Clip(p.env), "LLVM_PROFILE_FILE="+profile)
	return proc.Cmd{Argv: append([]string{p.Executable}, args...), Dir: filepath.Dir(p.Manifest), Env: env}
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// added returns the entries that a launcher would not have anyway, among them those whose odd names a shell drops.
func (r *run) added(entries []string) []string {
	own := r.w.Command(r.dir, "cargo").Env.Without()
	entries = slices.DeleteFunc(entries, func(entry string) bool {
		return !strings.Contains(entry, "=") || slices.Contains(own, entry)
	})
	entries = append(entries, slices.DeleteFunc(own, plainName.MatchString)...)
	for _, artifact := range r.artifacts {
		if artifact.Target.is("bin") && !artifact.Profile.Test && artifact.Executable != "" {
			entries = append(entries, "CARGO_BIN_EXE_"+artifact.Target.Name+"="+artifact.Executable)
		}
	}
	// What a test builds with Cargo is not to be instrumented.
	return proc.Env(append([]string{}, entries...)).Without("RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR", "LLVM_PROFILE_FILE")
}

// modules gives the file of each module of a program, going by the usual layout. The root's path is "".
func (r *run) modules(p *program) map[string]string {
	modules := map[string]string{}
	in, _ := r.inputsOf(p.message)
	for _, file := range in.files {
		below, inside := strings.CutPrefix(file, filepath.Dir(p.Target.Root)+"/")
		if inside && strings.HasSuffix(file, ".rs") && (r.holdsTests == nil || r.holdsTests[r.w.Rel(file)]) {
			name := strings.TrimSuffix(strings.TrimSuffix(below, ".rs"), "/mod")
			modules[strings.ReplaceAll(name, "/", "::")] = file
		}
	}
	modules[""] = p.Target.Root
	return modules
}

// place gives a test to the innermost module around it that has a file, and names it from there.
func (r *run) place(modules map[string]string, name string) coverage.Test {
	parts := strings.Split(strings.ReplaceAll(name, "r#", ""), "::")
	depth := len(parts) - 1
	for modules[strings.Join(parts[:depth], "::")] == "" {
		depth--
	}
	file := modules[strings.Join(parts[:depth], "::")]
	t := coverage.Test{File: r.w.Rel(file), Name: strings.Join(parts[depth:], "::")}
	// A macro may make a module of cases out of one function.
	for end := len(parts); end > depth && t.Line == 0; end-- {
		t.Line = r.source(file).functions()[strings.Join(parts[depth:end], "::")]
	}
	return t
}

// numbered tells apart the tests that have one name in one file, as when two programs include it.
func numbered(tests []test) []test {
	seen := map[string]int{}
	for i, t := range tests {
		seen[t.ID()]++
		if count := seen[t.ID()]; count > 1 {
			tests[i].Name = fmt.Sprintf("%s (%d)", t.Name, count)
		}
	}
	return tests
}
