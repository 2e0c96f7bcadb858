package debug

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"lanehand/coverage"
)

// portMark stands for the port in the command of an adapter or a runner.
const portMark = coverage.PortMark

// withPort puts a free port in place of each mark. The port is 0 if there is none.
func withPort(marked []string) (argv []string, port int, err error) {
	if !slices.ContainsFunc(marked, func(word string) bool { return strings.Contains(word, portMark) }) {
		return marked, 0, nil
	}
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, 0, err
	}
	port = spare.Addr().(*net.TCPAddr).Port
	for _, word := range marked {
		argv = append(argv, strings.ReplaceAll(word, portMark, itoa(port)))
	}
	return argv, port, spare.Close()
}

var errGone = errors.New("the process has ended")

// poll waits until a process has got as far as ready tells.
func poll(ctx context.Context, gone <-chan struct{}, ready func() bool) error {
	for !ready() {
		select {
		case <-gone:
			return errGone
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}
