package safefile_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("old "), 0o600))
	return path
}

func write(t *testing.T, f *safefile.File, text string) {
	t.Helper()
	_, err := f.Write([]byte(text))
	must(t, errors.Join(err, f.Sync()))
}

func holds(t *testing.T, path, when, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s the file holds %q (%v), want %q", when, got, err, want)
	}
}

func TestWhatAReaderSeesAtEachStep(t *testing.T) {
	via := func(path string) (*safefile.File, error) { return safefile.ReplaceVia(path, path+".new") }
	for name, c := range map[string]struct {
		open                        func(string) (*safefile.File, error)
		written, published, aborted string
	}{
		"Append":     {safefile.Append, "old kept more", "old kept more", "old kept "},
		"Overwrite":  {safefile.Overwrite, "kept more", "kept more", "kept "},
		"Replace":    {safefile.Replace, "old ", "kept more", "old "},
		"ReplaceVia": {via, "old ", "kept more", "old "},
	} {
		t.Run(name, func(t *testing.T) {
			for _, publish := range []bool{true, false} {
				path := oldFile(t)
				f, err := c.open(path)
				must(t, err)
				f.Abort()
				holds(t, path, "after an Abort with no Write", "old ")

				f, err = c.open(path)
				must(t, err)
				write(t, f, "kept ")
				f.Keep()
				write(t, f, "more")
				holds(t, path, "after Sync", c.written)
				if publish {
					must(t, f.Publish())
					holds(t, path, "after Publish", c.published)
				} else {
					f.Abort()
					holds(t, path, "after Abort", c.aborted)
				}
				if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
					t.Errorf("the folder holds %v", entries)
				}
			}
		})
	}
}

func TestOverwriteWithNothingEmptiesTheFile(t *testing.T) {
	path := oldFile(t)
	f, err := safefile.Overwrite(path)
	must(t, err)
	must(t, f.Publish())
	holds(t, path, "after Publish", "")
}

func TestAbortSparesAnotherWritersBytes(t *testing.T) {
	path := oldFile(t)
	ours, err := safefile.Append(path)
	must(t, err)
	theirs, err := safefile.Append(path)
	must(t, err)
	write(t, ours, "ours ")
	write(t, theirs, "theirs")
	must(t, theirs.Publish())
	ours.Abort()
	holds(t, path, "after Abort", "old ours theirs")
}

func TestReplaceKeepsALinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege, and there are no modes")
	}
	path := oldFile(t)
	must(t, errors.Join(os.Chmod(path, 0o662), os.Symlink(path, path+".link")))
	f, err := safefile.Replace(path + ".link")
	must(t, err)
	write(t, f, "new")
	must(t, f.Publish())
	holds(t, path, "after Publish", "new")
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != 0o662 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestABrokenPipeIsBlamedOnItsReader(t *testing.T) {
	if hint := fault.HintOf(safefile.Failure("standard output", syscall.EPIPE)); !strings.Contains(hint, "has exited") {
		t.Errorf("the hint is %q", hint)
	}
}
