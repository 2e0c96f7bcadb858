package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func self() string {
	path, _ := Self()
	return path
}

// adoptOrphans has no equivalent on macOS: an orphan that has also left the process group is out of reach.
func adoptOrphans() {}

// Descendants lists the processes below pid, parents first.
func Descendants(pid int) []int {
	children := map[int][]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range all {
		children[int(p.Eproc.Ppid)] = append(children[int(p.Eproc.Ppid)], int(p.Proc.P_pid))
	}
	return below(pid, children)
}

// Parent returns a process's parent, or 0 if it is gone or unknown.
func Parent(pid int) int {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(p.Eproc.Ppid)
}

// Activity is a text that differs once one of the processes has ended. It is "" if none of them runs.
func Activity(pids []int) (summary string) {
	for _, pid := range pids {
		if Parent(pid) != 0 {
			summary += fmt.Sprintln(pid)
		}
	}
	return summary
}
