package writers

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

func TestAWriterIsKnownUnderEveryPathOfItsFolder(t *testing.T) {
	root := t.TempDir()
	dir, link, renamed := filepath.Join(root, "dir"), filepath.Join(root, "link"), filepath.Join(root, "renamed")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.Symlink(dir, link))
	var tracker Tracker
	defer tracker.Close()
	tracker.Follow(dir)
	tracker.Follow(link)
	upload, err := os.Create(filepath.Join(dir, "a"))
	must(t, err)
	defer upload.Close()
	tracker.Update()
	must(t, os.Rename(dir, renamed))
	tracker.Follow(renamed)
	for _, folder := range []string{dir, link, renamed} {
		if !tracker.Writing(filepath.Join(folder, "a")) {
			t.Errorf("the writer is not known in %s", folder)
		}
	}
}

func TestLostEventsNeitherFreeAFileAtOnceNorHoldItForEver(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	events, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	must(t, err)
	if events > 100_000 {
		t.Skip("the queue of events is too long to fill")
	}
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var tracker Tracker
		defer tracker.Close()
		tracker.Follow(dir)
		upload, err := os.Create(filepath.Join(dir, "a"))
		must(t, err)
		_, err = upload.WriteString("25")
		must(t, err)
		for range events {
			_, err := os.ReadFile(upload.Name())
			must(t, err)
		}
		must(t, upload.Close())
		tracker.Update()
		if !tracker.Writing(upload.Name()) {
			t.Error("the writer is forgotten")
		}
		time.Sleep(patience + time.Second)
		tracker.Update()
		if tracker.Writing(upload.Name()) {
			t.Error("the file is still held")
		}
	})
}
