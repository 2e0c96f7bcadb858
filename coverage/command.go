package coverage

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"lanehand/server/proc"
)

// commandLanguage runs Settings.Command, or a project's usual command, as one test, which depends on every file.
type commandLanguage struct{}

const commandFramework = "command"

func (commandLanguage) Name() string         { return commandFramework }
func (commandLanguage) Frameworks() []string { return nil }
func (commandLanguage) Revision() string     { return "1" }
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
	// A file keeps the two streams in order, and a flood of output out of memory.
	log, err := os.CreateTemp(w.Scratch, "command-")
	if err != nil {
		return err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	process := w.Command(p.Dir, c.argv...)
	process.Env = process.Env.With(c.variables...)
	process.Stdout, process.Stderr = log, log
	r.Started(test)
	started := time.Now()
	err = Exec(ctx, process)
	if ctx.Err() != nil {
		return err
	}
	result := Result{Test: test, Status: Passed, Duration: time.Since(started)}
	if err != nil {
		result.Status, result.Failure = Failed, commandFailure(err, log)
	}
	r.Finished(result, &Trace{Trees: []string{"."}})
	return nil
}

// commandFailure takes the end of the output for the message, since runners sum up there.
func commandFailure(err error, log *os.File) *Failure {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		exit.Stderr = ""
	}
	const cut = "[...]\n"
	end := make([]byte, maxOutput-len(cut))
	skipped := max(0, stampOf(log.Name()).size-int64(len(end)))
	// The file is shorter than the buffer more often than not.
	n, _ := log.ReadAt(end, skipped)
	output := strings.TrimSpace(strings.ToValidUTF8(string(end[:n]), ""))
	if skipped > 0 {
		output = cut + output
	}
	lines := strings.Split(output, "\n")
	return &Failure{Message: strings.TrimSpace(err.Error() + "\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")), Output: output}
}
