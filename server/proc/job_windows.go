package proc

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

func ownSession(cmd *exec.Cmd) {
	attributes(cmd).CreationFlags = windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS
}

// withholdInherited has nothing to do: a child gets only the handles that it is given.
func withholdInherited() {}

func exitCode(exit *exec.ExitError) int { return exit.ExitCode() }

// Parent is unknown on Windows, where a job object holds a tree together.
func Parent(int) int { return 0 }

// Descendants are not known on Windows.
func Descendants(int) []int { return nil }

// Activity is not known on Windows.
func Activity([]int) string { return "" }

// runInGroup runs the program in a job, which cancelling ends: a launcher's program is not the process that we started.
func runInGroup(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(job) }()
	cmd.Cancel = func() error { return errors.Join(windows.TerminateJobObject(job, 1), cmd.Process.Kill()) }
	if err := startInJob(cmd, job); err != nil {
		return err
	}
	return cmd.Wait()
}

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
		err = startInJob(cmd, job)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// startInJob holds the program still until it is in the job, so that no child of it starts outside.
func startInJob(cmd *exec.Cmd, job windows.Handle) error {
	attributes(cmd).CreationFlags = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		return err
	}
	var failed error
	err := cmd.Process.WithHandle(func(handle uintptr) {
		if failed = windows.AssignProcessToJobObject(job, windows.Handle(handle)); failed != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			failed = windows.NTStatus(status)
		}
	})
	if err = errors.Join(err, failed); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}
