package coverage

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// toyLanguage has one file of tests, which pass and load it.
type toyLanguage struct {
	commandLanguage
	tests int
	// during is called in each run, and returns the files that the recorder saw written.
	during func(ctx context.Context, plain bool) []string
}

const toyFile = "tests.toy"

func newToy(t *testing.T, tests int) (*toyLanguage, *Engine, *Workspace) {
	t.Helper()
	toy := &toyLanguage{tests: tests, during: func(context.Context, bool) []string { return nil }}
	w := &Workspace{Root: t.TempDir(), Scratch: t.TempDir()}
	write(t, filepath.Join(w.Root, toyFile), "1")
	return toy, Open(t.TempDir(), toy), w
}

func (*toyLanguage) Name() string              { return "toy" }
func (*toyLanguage) IsSource(file string) bool { return strings.HasSuffix(file, ".toy") }
func (*toyLanguage) RunsPlainly(Project) bool  { return true }

func (*toyLanguage) Detect(context.Context, *Workspace, []string) ([]Project, error) {
	return []Project{{Dir: ".", Framework: "toy", TestFiles: []string{toyFile}}}, nil
}

func (*toyLanguage) Outline(_ context.Context, _ *Workspace, _ Project, sources []Source) ([]Outline, error) {
	outlines := make([]Outline, len(sources))
	for i := range outlines {
		outlines[i].Invalid = "it counts whole"
	}
	return outlines, nil
}

func (l *toyLanguage) Discover(_ context.Context, _ *Workspace, _ Project, _ []string, r Reporter) error {
	l.list(r)
	return nil
}

func (l *toyLanguage) Run(ctx context.Context, _ *Workspace, _ Project, targets []Target, r Reporter) error {
	l.finish(targets[0], l.during(ctx, false), r)
	return nil
}

func (l *toyLanguage) RunPlain(ctx context.Context, _ *Workspace, _ Project, targets []Target, r Reporter) error {
	l.finish(targets[0], l.during(ctx, true), r)
	return nil
}

func (l *toyLanguage) list(r Reporter) (tests []Test) {
	for i := range l.tests {
		tests = append(tests, Test{File: toyFile, Name: strconv.Itoa(i)})
	}
	r.Listed(toyFile, tests)
	return tests
}

func (l *toyLanguage) finish(target Target, written []string, r Reporter) {
	for _, test := range l.list(r) {
		if target.Selects()(test.Name) {
			r.Finished(Result{Test: test, Status: Passed}, &Trace{Writes: written})
		}
	}
}

func runQuickly(t *testing.T, e *Engine, w *Workspace) *Outcome {
	t.Helper()
	outcome, err := e.Run(t.Context(), w, Selection{Quick: true}, func(Event) {})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
