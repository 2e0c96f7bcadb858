//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// A keeper is a copy of our own binary that sits between us and a program. It holds one end of a pipe, the lifeline.
// The kernel closes the other end however we die, and the keeper then ends everything below it.
const (
	keeperName = "lanehand-keeper"
	lifelineFD = 3
	stopGrace  = time.Second
	sweepEvery = 20 * time.Millisecond
)

func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		os.Exit(keep(os.Args[1:]))
	}
}

func startContained(cmd *exec.Cmd) (release func(), err error) {
	if cmd.Path, cmd.Args = self(), append([]string{keeperName}, cmd.Args...); cmd.Path == "" {
		return nil, errors.New("cannot find our own executable")
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.ExtraFiles = []*os.File{theirs}
	ownSession(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return func() { _ = ours.Close() }, nil
}

// keep runs argv and returns its exit status once it has no descendants left.
func keep(argv []string) int {
	adoptOrphans()
	syscall.CloseOnExec(lifelineFD)
	stop := make(chan os.Signal, 3)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	child, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", argv[0], err)
		return 127
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		stop <- syscall.SIGHUP
	}()
	code := make(chan int, 1)
	go func() { code <- reap(child, stop) }()

	<-stop
	signalTree(child, syscall.SIGTERM)
	for wait := stopGrace; ; wait = sweepEvery {
		select {
		case status := <-code:
			_ = syscall.Kill(-child, syscall.SIGKILL)
			return status
		case <-time.After(wait):
			signalTree(child, syscall.SIGKILL)
		}
	}
}

// reap collects children until none is left. The end of the main one raises stop.
func reap(main int, stop chan<- os.Signal) (code int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return code
		}
		if pid == main {
			code = statusCode(status)
			stop <- syscall.SIGCHLD
		}
	}
}

func signalTree(group int, sig syscall.Signal) {
	for _, pid := range append(Descendants(os.Getpid()), -group) {
		_ = syscall.Kill(pid, sig)
	}
}
