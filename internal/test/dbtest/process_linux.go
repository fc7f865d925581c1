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
