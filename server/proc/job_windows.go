package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func ownSession(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}

// withholdInherited has nothing to do: a child gets only the handles that it is given.
func withholdInherited() {}

func terminateGroup(leader *os.Process) error { return leader.Kill() }

func exitCode(exit *exec.ExitError) int { return exit.ExitCode() }

// Parent is unknown on Windows, where a job object holds a tree together.
func Parent(int) int { return 0 }

// startContained puts the program in a job that Windows ends when our handle to it closes.
func startContained(cmd *exec.Cmd) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		ownGroup(cmd)
		err = cmd.Start()
	}
	if err != nil {
		release()
		return nil, err
	}
	var assigned error
	err = cmd.Process.WithHandle(func(handle uintptr) {
		assigned = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err = errors.Join(err, assigned); err != nil {
		release()
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	return release, nil
}
