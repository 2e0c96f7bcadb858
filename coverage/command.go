package coverage

import (
	"context"
	"errors"
	"strings"
	"time"

	"lanehand/coverage/usual"
	"lanehand/server/proc"
)

// commandLanguage runs Settings.Command, or a project's usual command, as one test, which depends on every file.
type commandLanguage struct{}

const commandFramework = "command"

func (commandLanguage) Name() string         { return commandFramework }
func (commandLanguage) Frameworks() []string { return nil }
func (commandLanguage) Revision() string     { return "2" }
func (commandLanguage) IsSource(string) bool { return false }

func (commandLanguage) Detect(_ context.Context, w *Workspace, _ []string) ([]Project, error) {
	if len(w.Settings.Command) == 0 {
		return nil, nil
	}
	// The root stands for its file.
	return []Project{newCommand(".", w.Settings.Command).project(".", commandFramework)}, nil
}

// command is a project's Detail.
type command struct {
	test            Test
	argv, variables []string
}

func newCommand(file string, argv []string) command {
	return command{test: Test{File: file, Name: strings.Join(argv, " ")}, argv: argv}
}

func (c command) project(dir, framework string) Project {
	return Project{Dir: dir, Framework: framework, TestFiles: []string{c.test.File}, Toolchain: c.test.Name, Detail: c}
}

func (commandLanguage) Discover(_ context.Context, _ *Workspace, p Project, _ []string, r Reporter) error {
	test := p.Detail.(command).test
	r.Listed(test.File, []Test{test})
	return nil
}

func (commandLanguage) Outline(context.Context, *Workspace, Project, []Source) ([]Outline, error) {
	return nil, errors.ErrUnsupported
}

func (commandLanguage) Run(ctx context.Context, w *Workspace, p Project, targets []Target, r Reporter) error {
	c := p.Detail.(command)
	test := c.test
	r.Listed(test.File, []Test{test})
	if !targets[0].Selects()(test.Name) {
		return nil
	}
	process := w.Command(p.Dir, c.argv...)
	process.Env = process.Env.With(c.variables...)
	r.Started(test)
	started := time.Now()
	output, err := w.Capture(ctx, process)
	if ctx.Err() != nil {
		return err
	}
	result := Result{Test: test, Status: Passed, Duration: time.Since(started)}
	// Of longer output, some is missing.
	result.Empty = len(output) < maxCaptured && usual.FoundNoTests(Uncoloured(output), err != nil)
	switch {
	case err != nil:
		result.Status = Failed
		result.Failure = commandFailure(err, output)
	case result.Empty:
		result.Status = Skipped
	}
	r.Finished(result, &Trace{Trees: []string{"."}})
	return nil
}

// commandFailure takes the end of the output for the message, since runners sum up there.
func commandFailure(err error, output string) *Failure {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		exit.Stderr = ""
	}
	const cut = "[...]\n"
	if skipped := len(output) - (maxOutput - len(cut)); skipped > 0 {
		output = cut + output[skipped:]
	}
	output = strings.TrimSpace(strings.ToValidUTF8(output, ""))
	lines := strings.Split(output, "\n")
	return &Failure{Message: strings.TrimSpace(err.Error() + "\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")), Output: output}
}
