package debug

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// Where a plan has a runner, we start the program ourselves, and the adapter attaches to it.

// startRunner returns once the program is ready. That then waits until the returned file is removed.
func (d *debuggee) startRunner(ctx context.Context) (gate string, err error) {
	argv, port, err := withPort(d.plan.runner.Argv)
	if err != nil {
		return "", err
	}
	gate = strings.ReplaceAll(d.plan.runner.Gate, portMark, itoa(port))
	openGate := func() { _ = os.Remove(gate) }
	openGate()
	d.atEnd(openGate)
	place := d.Place
	place.Env = place.Env.With(d.plan.runner.Env...)
	cmd, err := place.command(argv, d.plan.dir, d.plan.holds)
	if err != nil {
		return "", err
	}
	cmd.Stdout = programOutput{d}
	cmd.Stderr = programOutput{d}
	if d.runner, err = proc.Start(cmd); err != nil {
		return "", err
	}
	d.atEnd(d.runner.Stop)
	err = poll(ctx, d.runner.Done(), func() bool { return coverage.Exists(gate) })
	if errors.Is(err, errGone) {
		return "", fmt.Errorf("%s ended before the test began:\n%s", argv[0], d.takeOutput())
	} else if err != nil {
		return "", err
	}
	d.plan.launch["port"] = port
	return gate, nil
}

// awaitRunner gives the runner's exit status, or "" if it goes on.
func (d *debuggee) awaitRunner(ctx context.Context) string {
	// A JVM's last step waits until its debugger has gone.
	d.conn.Close()
	ctx, cancel := limited(ctx)
	defer cancel()
	err := d.runner.Wait(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return itoa(exit.Code)
	} else if err != nil {
		return ""
	}
	return "0"
}
