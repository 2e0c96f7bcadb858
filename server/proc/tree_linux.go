package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// self still names our code after an upgrade has replaced the file.
func self() string { return "/proc/self/exe" }

// adoptOrphans keeps a descendant in our tree when its parent exits, even one that has left the process group.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Descendants lists the processes below pid, parents first.
func Descendants(pid int) []int {
	children := map[int][]int{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if child, err := strconv.Atoi(filepath.Base(folder)); err == nil {
			parent := Parent(child)
			children[parent] = append(children[parent], child)
		}
	}
	return below(pid, children)
}

// Activity is a text that differs once one of the processes has ended, or it or its descendants have written to a disk.
// It is "" if none of them runs.
func Activity(pids []int) (summary string) {
	for _, pid := range pids {
		if fields := statOf(pid); len(fields) > 0 && fields[0] != "Z" {
			summary += fmt.Sprintln(pid, written(strconv.Itoa(pid)))
		}
	}
	return summary
}

// written counts the bytes of a process and its descendants. The kernel adds those of a child that ends to its parent's.
func written(pid string) (total int64) {
	counts, _ := os.ReadFile("/proc/" + pid + "/io")
	_, count, _ := strings.Cut(string(counts), "\nwrite_bytes:")
	_, _ = fmt.Sscan(count, &total)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += written(child)
		}
	}
	return total
}

// Parent returns a process's parent, or 0 if it is gone or unknown.
func Parent(pid int) (parent int) {
	if fields := statOf(pid); len(fields) > 1 {
		parent, _ = strconv.Atoi(fields[1])
	}
	return parent
}

// statOf returns the fields after the name, which may hold spaces and parentheses.
func statOf(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// SocketHolders gives the sockets of the processes that were started with a NAME=value entry, by inode, a process each.
func SocketHolders(entry string) map[uint64]int {
	holders := map[uint64]int{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		env, _ := os.ReadFile(folder + "/environ")
		if !bytes.Contains(env, []byte(entry+"\x00")) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(folder))
		open, _ := filepath.Glob(folder + "/fd/*")
		for _, link := range open {
			var inode uint64
			target, _ := os.Readlink(link)
			if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
				holders[inode] = pid
			}
		}
	}
	return holders
}
