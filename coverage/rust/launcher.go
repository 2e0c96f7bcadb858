package rust

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// launcher is a shell that starts one test after another. A keeper and a sandbox cost far more than most tests do,
// and so are started only for the shell. One goroutine uses it at a time.
type launcher struct {
	w       *coverage.Workspace
	shell   *proc.Piped
	answers *bufio.Reader
}

// run runs a program to its end, with Env added to the workspace's, and returns both of its streams in order.
func (l *launcher) run(ctx context.Context, c proc.Cmd) (string, error) {
	if l.shell == nil {
		shell, err := proc.StartPiped(l.w.Command(".", "sh"))
		if err != nil {
			return "", err
		}
		l.shell = shell
		l.answers = bufio.NewReader(shell.Out)
	}
	defer context.AfterFunc(ctx, l.shell.Stop)()
	return l.w.CaptureFrom(func(log *os.File) error {
		command := shellquote.Join(slices.Concat([]string{"env", "--"}, c.Env, c.Argv)...)
		status, err := l.ask(fmt.Sprintf("cd %s && %s </dev/null >>%s 2>&1", shellquote.Join(c.Dir), command, shellquote.Join(log.Name())))
		if status != 0 {
			return &proc.ExitError{Program: filepath.Base(c.Argv[0]), Code: status}
		}
		return err
	})
}

// ask returns the status of a command. If the shell has ended, as a test can make it, the next run starts another.
func (l *launcher) ask(command string) (status int, err error) {
	_, err = fmt.Fprintln(l.shell.In, command+"; echo $?")
	if err == nil {
		_, err = fmt.Fscanln(l.answers, &status)
	}
	if err != nil {
		shell := l.shell
		l.close()
		return 0, fmt.Errorf("the shell that started it has ended: %w", cmp.Or(shell.Wait(context.Background()), err))
	}
	return status, nil
}

// close ends the shell, and whatever the tests have left running.
func (l *launcher) close() {
	if l.shell == nil {
		return
	}
	l.shell.Stop()
	// Nothing is left to read or write.
	_ = errors.Join(l.shell.In.Close(), l.shell.Out.Close())
	l.shell = nil
}
