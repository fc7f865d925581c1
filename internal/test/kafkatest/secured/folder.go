package secured

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

// Folder holds files that a package's tests share, and runs tools among them.
type Folder struct {
	dir string
	env []string
}

func newFolder(t testing.TB) Folder {
	t.Helper()
	dir, err := os.MkdirTemp("", "kafka-secured-")
	must(t, err)
	kafkatest.AtExit(func() { _ = os.RemoveAll(dir) })
	return Folder{dir: dir}
}

// Path returns where the named file is.
func (f Folder) Path(name string) string { return filepath.Join(f.dir, name) }

// Run runs a tool in the folder. Its line is split at spaces, and last is added as it is.
func (f Folder) Run(t testing.TB, line string, last ...string) {
	t.Helper()
	words := append(strings.Fields(line), last...)
	if words[0] == "keytool" {
		words = append(words, "-noprompt", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")
	}
	cmd := kafkatest.Command(t, toolPath(words[0]), words[1:]...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), f.env...)
	kafkatest.Output(t, cmd)
}

// toolPath also looks in /usr/sbin, where the KDC is, and which an ordinary user's PATH lacks.
func toolPath(name string) string {
	if path, err := exec.LookPath("/usr/sbin/" + name); err == nil {
		return path
	}
	return name
}

// shared is made by the first test that asks for it.
type shared[T any] struct {
	once  sync.Once
	value *T
}

func (s *shared[T]) get(t testing.TB, build func(testing.TB) *T) *T {
	t.Helper()
	kafkatest.NeedReal(t)
	s.once.Do(func() { s.value = build(t) })
	if s.value == nil {
		t.Fatal("the rig could not be set up; an earlier test says why")
	}
	return s.value
}
