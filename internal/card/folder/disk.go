package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"kafka-adapter/internal/safefile"
)

// writeWhole gives a file its text in one durable step.
func writeWhole(path, text string) error {
	draft, err := safefile.Replace(path)
	if err != nil {
		return err
	}
	return publish(draft, text)
}

// publish gives a draft its text and its name, or takes it back.
func publish(draft *safefile.File, text string) error {
	_, err := draft.Write([]byte(text))
	if err == nil {
		err = draft.Sync()
	}
	if err == nil {
		err = draft.Publish()
	}
	if err != nil {
		draft.Abort()
	}
	return err
}

// renameIfFree is renameNew for systems that cannot check and rename in one step.
func renameIfFree(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// syncs gathers the folders whose names have changed, so that each is synced once.
type syncs map[string]string

func (s syncs) add(paths ...string) {
	for _, path := range paths {
		if path != "" {
			s[filepath.Dir(path)] = path
		}
	}
}

// run keeps the folders that fail, for the next call.
func (s syncs) run() error {
	for dir, path := range s {
		if err := safefile.SyncFolder(path); err != nil {
			if _, lost := os.Stat(dir); !errors.Is(lost, fs.ErrNotExist) { // a folder that is gone has nothing to sync
				return err
			}
		}
		delete(s, dir)
	}
	return nil
}
