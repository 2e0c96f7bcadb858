//go:build unix

package daemon

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
)

func checkPrivate(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s must be a folder that only you can open; remove it, or set XDG_RUNTIME_DIR", folder)
	}
	return nil
}

// peerPID is the process at the other end of a connection, or 0.
func peerPID(conn net.Conn) (pid int) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = socketPeer(int(fd)) })
	}
	return pid
}

const silenceRemedy = "If it is suspended, `kill -CONT %[1]d` resumes it. If not, end it with `kill -KILL %[1]d`"

// nudge has a daemon look at its sockets. Programs ignore SIGURG, so a pid that is out of date harms nothing.
func nudge(pid int) {
	if pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGURG)
	}
}

// onNudge never returns. Go's scheduler sends the same signal, though only while there is work.
func onNudge(look func()) {
	nudges := make(chan os.Signal, 1)
	signal.Notify(nudges, syscall.SIGURG)
	for range nudges {
		look()
	}
}
