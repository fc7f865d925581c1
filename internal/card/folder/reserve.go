package folder

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// A claim needs a little disk space, and a full disk may get room only when
// files are taken. So the hidden folder holds some spare files to give up.
const (
	reservePrefix = "reserve-"
	reserveFiles  = 4
	reserveSize   = 64 << 10
)

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

func (f *Folder) reservePath(i int) string {
	return filepath.Join(filepath.Dir(f.claims), reservePrefix+strconv.Itoa(i))
}

// fillReserve writes the spare files that are missing, as far as there is room.
func (f *Folder) fillReserve() {
	for i := range reserveFiles {
		spare, err := os.OpenFile(f.reservePath(i), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, os.ErrExist) {
			continue
		} else if err != nil {
			return
		}
		noise := make([]byte, reserveSize) // which no file system can compress
		_, _ = rand.Read(noise)
		_, err = spare.Write(noise)
		if errors.Join(err, spare.Close()) != nil {
			_ = os.Remove(spare.Name())
			return
		}
	}
	f.cramped.Store(false)
}

// withRoom repeats a step that finds the disk full, and gives up a spare file each time.
func (f *Folder) withRoom(step func() error) error {
	err := step()
	for i := 0; i < reserveFiles && isFull(err); i++ {
		f.cramped.Store(true)
		if os.Remove(f.reservePath(i)) == nil {
			err = step()
		}
	}
	return err
}

// Cramped reports whether the disk is so full that files should be committed one by one, to make room for the next.
func (f *Folder) Cramped() bool { return f.cramped.Load() }
