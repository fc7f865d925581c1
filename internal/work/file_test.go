package work_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/work"
)

// failingStream fails once it has done something else.
type failingStream func()

func (meanwhile failingStream) Write([]byte) (int, error) {
	meanwhile()
	return 0, errors.New("broken")
}

func TestAFailedCommitTakesBackItsAppendButNotAnotherWriters(t *testing.T) {
	for theirs, want := range map[string]string{"": "earlier\n", "theirs\n": "earlier\nours\ntheirs\n"} {
		path := filepath.Join(t.TempDir(), "log")
		write := func(unit *work.Unit, file *file.File, text string) {
			if err := unit.Write(file, work.Partition{}, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		appendAlone := func(text string) {
			var unit work.Unit
			write(&unit, file.New(path, file.Options{Append: true}), text)
			if err := unit.Commit(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		appendAlone("earlier\n")

		var unit work.Unit
		write(&unit, file.New(path, file.Options{Append: true}), "ours\n")
		write(&unit, file.NewStream("stream", failingStream(func() { appendAlone(theirs) }), nil), "x")
		if unit.Commit(t.Context()) == nil {
			t.Fatal("the commit succeeded")
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q, want %q", got, want)
		}
	}
}
