package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Package os does not give out the new thread, which ResumeThread would need.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// Run runs the command until it exits or ctx ends, and then kills all that it has started. So does the death of this process.
func (c Command) Run(ctx context.Context) error {
	job, err := newJob()
	if err != nil {
		return fmt.Errorf("cannot make a job for the command: %w", err)
	}
	defer func() { _ = windows.CloseHandle(job) }()
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine: `cmd /S /C "` + c.Line + `"`,
		// It must start nothing before it is in the job. Its own group spares it the Ctrl+C that has this process wind down.
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP,
	}
	cmd.Cancel = func() error {
		_ = cmd.Process.Kill() // in case it is not in the job yet
		return windows.TerminateJobObject(job, 1)
	}
	c.prepare(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := resumeInJob(cmd.Process.Pid, job); err != nil {
		return errors.Join(fmt.Errorf("cannot put the command in its job: %w", err), cmd.Process.Kill(), cmd.Wait())
	}
	return cmd.Wait()
}

// newJob returns one whose processes are killed once its handle is closed.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

func resumeInJob(pid int, job windows.Handle) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}
