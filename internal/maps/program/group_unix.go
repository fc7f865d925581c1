//go:build !windows

package program

import (
	"os/exec"
	"syscall"
)

// group is a child and everything that it starts.
type group struct{ id int }

// startGroup also keeps the terminal's Ctrl-C from the child, so that a
// graceful stop can let a running burst finish.
func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{id: cmd.Process.Pid}, nil
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // fails only when all have gone
}

func (g *group) release() {}
