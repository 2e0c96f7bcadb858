//go:build unix

package daemon

import (
	"fmt"
	"net"
	"os"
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
