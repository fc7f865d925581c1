package program

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a child and everything that it starts, held in a job object.
type group struct {
	cmd *exec.Cmd
	job windows.Handle
}

// startGroup also keeps the console's Ctrl-C from the child, so that a
// graceful stop can let a running burst finish. A process that the child
// starts in the instant before it joins the job stays outside it.
func startGroup(cmd *exec.Cmd, _ *reaper) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{cmd: cmd, job: job}
	g.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE) // which our death does
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	// Joining fails for a child that has exited already, and kill copes with that.
	pid := uint32(cmd.Process.Pid) //nolint:gosec // Windows process ids have 32 bits
	if child, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid); err == nil {
		_ = windows.AssignProcessToJobObject(job, child)
		_ = windows.CloseHandle(child)
	}
	return g, nil
}

func (g *group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.cmd.Process.Kill()
}

// release spares what a program that has succeeded left running.
func (g *group) release() {
	g.setLimits(0)
	_ = windows.CloseHandle(g.job)
}

func (g *group) setLimits(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, _ = windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))) //nolint:gosec // the call's own signature
}

// reaper has nothing to do here, since a job ends with its owner.
type reaper struct{}

func (*reaper) close() {}
