//go:build !windows

package program

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// group is a child and everything that it starts.
type group struct {
	id     int
	reaper *reaper
}

// startGroup also keeps the terminal's Ctrl-C from the child, so that a
// graceful stop can let a running burst finish.
func startGroup(cmd *exec.Cmd, r *reaper) (*group, error) {
	r.started.Do(r.start)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	r.tell("add", cmd.Process.Pid)
	return &group{id: cmd.Process.Pid, reaper: r}, nil
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // fails only when all have gone
}

func (g *group) release() { g.reaper.tell("remove", g.id) }

// reaperScript keeps a list of process groups, and kills them at the end of its input.
const reaperScript = `# kafka-adapter: ends the programs of a map if their parent is killed
trap '' HUP INT TERM
groups=' '
while read -r verb id; do
	case $verb in
	add) groups="$groups$id " ;;
	remove) groups="${groups%% $id *} ${groups#* $id }" ;;
	esac
done
for id in $groups; do kill -s KILL -- "-$id"; done`

// reaper is a shell that outlives this process just long enough to kill the
// groups that were running. Unix has no call that ties a whole group to its
// parent, but it does close a dead process's end of a pipe.
type reaper struct {
	started sync.Once
	shell   *exec.Cmd
	orders  io.WriteCloser // nil on a system with no shell, where programs run all the same
}

func (r *reaper) start() {
	r.shell = exec.Command("/bin/sh", "-c", reaperScript) //nolint:noctx // close ends it
	r.shell.Dir, r.shell.Env = "/", []string{}
	r.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a signal to our own group
	if orders, err := r.shell.StdinPipe(); err == nil && r.shell.Start() == nil {
		r.orders = orders
	}
}

func (r *reaper) tell(verb string, group int) {
	if r.orders != nil {
		_, _ = fmt.Fprintln(r.orders, verb, group) // a dead reaper must not fail the burst
	}
}

func (r *reaper) close() {
	if r.orders != nil {
		_ = r.orders.Close()
		_ = r.shell.Wait()
	}
}
