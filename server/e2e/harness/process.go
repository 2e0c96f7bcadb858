package harness

import (
	"context"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"lanehand/server/proc"
)

// Running is false for a process that has ended, even if nobody has reaped it.
func Running(pid int) bool {
	state := ps(pid, "stat")
	return state != "" && state[0] != 'Z'
}

// Resident is a process's resident memory, in bytes.
func Resident(pid int) int64 {
	kilobytes, _ := strconv.ParseInt(ps(pid, "rss"), 10, 64)
	return kilobytes << 10
}

func ps(pid int, column string) string {
	out, _ := proc.Output(context.Background(), proc.Cmd{Argv: []string{"ps", "-o", column + "=", "-p", strconv.Itoa(pid)}})
	return strings.TrimSpace(string(out))
}

// Program is the name of the program that a process runs.
func Program(pid int) string { return filepath.Base(ps(pid, "comm")) }

// FreeAddress returns a port of loopback, for a server that cannot pick its own.
func FreeAddress(t T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, free.Close())
	return free.Addr().String()
}
