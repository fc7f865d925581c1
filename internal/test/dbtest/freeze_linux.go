package dbtest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Alone returns an empty database on a server of its own, which the test may freeze.
func Alone(t testing.TB, kind Kind) *Database {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skipf("%s needs %s=1", kind, Variable)
	}
	server, err := Start(kind, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	d, err := server.Create()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// Freeze suspends the database's processes, whose connections stay open. PgBouncer runs on.
func (s *Server) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	pid := s.running[0].cmd.Process.Pid
	frozen := []int{pid}
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	thaw = func() {
		for _, pid := range frozen {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		frozen = nil
	}
	t.Cleanup(thaw)
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Fields(string(children)) {
		if child, err := strconv.Atoi(text); err == nil {
			frozen = append(frozen, child)
			_ = syscall.Kill(child, syscall.SIGSTOP)
		}
	}
	return thaw
}
