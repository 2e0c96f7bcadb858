package coverage

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"lanehand/server/proc"
)

// commandLanguage runs Settings.Command as one test, which depends on every file.
type commandLanguage struct{}

const commandFramework = "command"

func (commandLanguage) Name() string         { return commandFramework }
func (commandLanguage) Revision() string     { return "1" }
func (commandLanguage) IsSource(string) bool { return false }

func (commandLanguage) Detect(_ context.Context, w *Workspace, _ []string) ([]Project, error) {
	if len(w.Settings.Command) == 0 {
		return nil, nil
	}
	test := commandTest(w)
	return []Project{{Dir: ".", Framework: commandFramework, TestFiles: []string{test.File}, Toolchain: test.Name}}, nil
}

// commandTest has the root for its file.
func commandTest(w *Workspace) Test {
	return Test{File: ".", Name: strings.Join(w.Settings.Command, " ")}
}

func (commandLanguage) Discover(_ context.Context, w *Workspace, _ Project, _ []string, r Reporter) error {
	r.Listed(".", []Test{commandTest(w)})
	return nil
}

func (commandLanguage) Outline(context.Context, *Workspace, Project, []Source) ([]Outline, error) {
	return nil, errors.ErrUnsupported
}

func (commandLanguage) Run(ctx context.Context, w *Workspace, _ Project, targets []Target, r Reporter) error {
	test := commandTest(w)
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
	command := w.Command(".", w.Settings.Command...)
	command.Stdout, command.Stderr = log, log
	r.Started(test)
	started := time.Now()
	err = Exec(ctx, command)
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
