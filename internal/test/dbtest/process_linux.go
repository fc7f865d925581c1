package dbtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user and the group of a server under root, since PostgreSQL and PgBouncer refuse root.
const nobody = 65534

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func dropRoot(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

func endWithParent(cmd *exec.Cmd, stop os.Signal) { cmd.SysProcAttr.Pdeathsig = stop.(syscall.Signal) }

// removeAfterParent removes a folder even if this process panics or is killed. A shell waits for
// the end of its input, which comes with that of this process, and lets the servers die first.
func removeAfterParent(dir string) (dismiss func(), err error) {
	cmd := exec.Command("sh", "-c", `read -r _; sleep 2; rm -rf -- "$0"`, dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that Ctrl-C spares it
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}
