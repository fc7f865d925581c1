package writers

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestATrackerHoldsOnlyFilesThatHaveAWriter(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		path := func(name string) string { return filepath.Join(dir, name) }
		create := func(name string) *os.File {
			file, err := os.Create(path(name))
			must(t, err)
			return file
		}
		var tracker Tracker
		defer tracker.Close()
		expect := func(name string, want bool) {
			t.Helper()
			tracker.Update()
			if tracker.Writing(path(name)) != want {
				t.Errorf("Writing(%s) is not %t", name, want)
			}
		}
		early := create("early")
		defer early.Close()
		tracker.Follow(dir)

		upload := create("a.part")
		expect("a.part", true)
		_, err := upload.WriteString("25")
		must(t, err)
		must(t, os.Rename(path("a.part"), path("a")))
		_, err = os.ReadFile(path("a"))
		must(t, err)
		time.Sleep(time.Hour)
		expect("a", true)
		must(t, upload.Close())
		expect("a", false)

		// OpenSSH renames a finished upload by a hard link.
		must(t, os.Link(path("a"), path("b")))
		expect("b", false)

		_, err = early.WriteString("25")
		must(t, err)
		must(t, os.Truncate(path("b"), 1))
		expect("early", true)
		time.Sleep(patience + time.Second)
		expect("b", false)
	})
}
