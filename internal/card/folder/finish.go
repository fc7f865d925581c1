package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kafka-adapter/internal/fault"
)

const (
	noteSuffix = ".error"
	// maxStem leaves room for an id and noteSuffix within the 255 bytes that a name may have.
	maxStem = 200
)

// finish moves a claimed file to where it ends up, and returns that path, or "" if there is none.
func (f *Folder) finish(file *file, size int64) (to string, err error) {
	if file.rejection != nil {
		err = f.dropRejects(file)
	} else {
		err = f.revealRejects(file)
	}
	if err != nil {
		return "", f.failure(err)
	}
	info, err := os.Lstat(f.claimPath(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", cmp.Or(f.checkExists(), f.failure(f.moveMarker(file, ""))) // whoever removed it has finished it
	case err != nil:
	case file.rejection != nil:
		to, err = f.move(file, f.claimPath(file), f.failedOr("failed"), fault.Describe(file.rejection))
	case info.Size() != size:
		to, err = f.keepGrown(file, f.claimPath(file), size)
	default:
		to, err = f.retire(file, size)
	}
	if err != nil {
		return "", f.failure(err)
	}
	f.dropClaim(file)
	if err := f.moveMarker(file, to); err != nil {
		f.log.Warn("the marker "+f.markerPath(file)+" stays hidden until the next start", "reason", err)
	}
	if file.rejection == nil && info.Size() == size {
		f.tally.Done.Add(1)
		if !f.once {
			f.log.Info("finished a file", "file", f.home(file), "bytes", size)
		}
		return to, nil
	}
	f.tally.Failed.Add(1)
	if file.rejection != nil {
		f.log.Warn(fault.Describe(file.rejection) + "; the file is now " + to)
	}
	return to, nil
}

// failedOr returns Failed, or without that a folder of this name in the hidden one.
func (f *Folder) failedOr(name string) string {
	return cmp.Or(f.Failed, filepath.Join(f.Pattern.dir, hiddenFolder, name))
}

// keepGrown saves a file whose writer still had it open, and went on after the commit.
func (f *Folder) keepGrown(file *file, from string, sent int64) (string, error) {
	reason := fmt.Sprintf("%s changed after it was sent: its first %d bytes were sent, whose last record may be cut short, and the rest was not; "+
		"raise settle, or have the partner send a marker and name it with ready", f.home(file), sent)
	to, err := f.move(file, from, f.failedOr("grown"), reason)
	if err == nil {
		f.log.Warn(reason + "; the file is now " + to)
	}
	return to, err
}

// move renames a file into dir, beside a note if there is a reason. If its name is taken, it gets its id as well.
func (f *Folder) move(file *file, from, dir, reason string) (to string, err error) {
	err = f.withRoom(func() (err error) {
		to, err = moveInto(file, from, dir, reason)
		return err
	})
	return to, err
}

func moveInto(file *file, from, dir, reason string) (string, error) {
	to := filepath.Join(dir, file.name)
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return "", err
	}
	if len(filepath.Base(to)) <= 255-len(noteSuffix) || reason == "" {
		if err := moveTo(from, to, reason); !errors.Is(err, fs.ErrExist) {
			return to, err
		}
	}
	to = filepath.Join(filepath.Dir(to), withID(filepath.Base(to), file.id))
	return to, moveTo(from, to, reason)
}

func withID(name, id string) string {
	extension := filepath.Ext(name)
	if len(extension) > 16 {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if len(stem) > maxStem {
		stem = strings.ToValidUTF8(stem[:maxStem], "")
	}
	return stem + "-" + lastingID(id) + extension
}

// moveTo writes the note first, so that no rejected file is ever without one.
func moveTo(from, to, reason string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	if reason != "" {
		if err := writeNote(to+noteSuffix, reason+"\n"); err != nil {
			return err
		}
	}
	return renameNew(from, to)
}

// writeNote accepts a note that says the same, as a crash before the move leaves one.
func writeNote(path, text string) error {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().IsRegular() && info.Size() == int64(len(text)) {
			if old, err := os.ReadFile(path); err != nil || string(old) == text {
				return err
			}
		}
		return fs.ErrExist
	}
	return writeWhole(path, text)
}
