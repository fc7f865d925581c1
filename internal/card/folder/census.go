package folder

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kafka-adapter/internal/wait"
)

const censusInterval = time.Second

// census is how many files wait while no Source lists them, as in an outage of the outputs.
type census struct {
	files  int
	oldest time.Time // when the oldest was last written
}

// countBetweenTurns keeps the feed's census until stop is called. It only looks, so stop does not wait for a folder that hangs.
func (f *watchFeed) countBetweenTurns() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	folder := New(f.in.Settings, nil, nil, nil)
	go func() {
		for ctx.Err() == nil {
			f.count(folder)
			wait.Sleep(ctx, censusInterval)
		}
	}()
	return stop
}

func (f *watchFeed) count(folder *Folder) {
	f.mu.Lock()
	needless := f.source != nil || f.standby
	f.mu.Unlock()
	if needless {
		return
	}
	names, _, err := folder.list()
	if err != nil {
		return // the watch reports a folder that cannot be read
	}
	counted := census{oldest: time.Now()}
	for _, name := range names {
		counted.add(filepath.Join(folder.Pattern.dir, name))
	}
	claims, _ := os.ReadDir(folder.claims) // there is none before the first start
	for _, claim := range claims {
		if claim.IsDir() {
			counted.addTree(filepath.Join(folder.claims, claim.Name()))
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.counted = counted
}

// add counts a file, unless it has gone or is not one that the watch takes.
func (c *census) add(path string) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	c.files++
	if info.ModTime().Before(c.oldest) {
		c.oldest = info.ModTime()
	}
}

func (c *census) addTree(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		c.add(path)
		return nil
	})
}
