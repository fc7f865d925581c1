package folder

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/card/folder/writers"
)

const (
	// probationTime is how long a sent file is checked for growth, if it may still have a writer.
	probationTime = time.Minute
	// sentFormat names a record: the file's id, the Unix time at which its probation ends, its size and
	// tailSum, and whether it waits to be deleted. All is in the name, so a full disk cannot prevent it.
	sentFormat = "%s %d %d %x %t"
	tailSize   = 4 << 10
)

// sentFile is a file on probation. Its record is the folder sent1-HASH/RECORD,
// which holds NAME: the file itself if it is to be deleted, or else an empty one.
type sentFile struct {
	id, name string
	until    int64
	size     int64
	sum      uint32
	held     bool
}

func (s sentFile) record() string {
	return fmt.Sprintf(sentFormat, s.id, s.until, s.size, s.sum, s.held)
}

func parseRecord(record string) (s sentFile, err error) {
	_, err = fmt.Sscanf(record, sentFormat, &s.id, &s.until, &s.size, &s.sum, &s.held)
	return s, err
}

// probation holds the sent files by where they are now.
type probation struct {
	mu    sync.Mutex
	files map[string]sentFile
}

// swap notes that s is at path, and returns the file that was noted there before. If s has no id, the path is forgotten.
func (p *probation) swap(path string, s sentFile) sentFile {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.files[path]
	if s.id == "" {
		delete(p.files, path)
	} else {
		p.files[path] = s
	}
	return old
}

// tailSum tells a file that has grown from another that has taken its name.
func tailSum(path string, size int64) uint32 {
	content, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer content.Close()
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, io.NewSectionReader(content, max(size-tailSize, 0), min(size, tailSize))) // after a failed read the sum differs, which is safe
	return sum.Sum32()
}

func (f *Folder) recordPath(s sentFile) string {
	return filepath.Join(f.beside(sentPrefix), s.record())
}

// mayGrow reports whether a claimed file could still have a writer.
func (f *Folder) mayGrow(file *file) bool {
	// After a single run, no process is left to end a probation. So a run starts none for a file that has long been quiet.
	if file.marker != "" || f.once && time.Since(file.info.ModTime()) > probationTime {
		return false
	}
	return writers.ProbePath(f.claimPath(file)) != writers.Closed
}

// retire deletes a sent file or moves it to Done, on probation if it may grow.
func (f *Folder) retire(file *file, size int64) (to string, err error) {
	var sent sentFile
	if f.mayGrow(file) {
		until := time.Now().Add(probationTime).Unix() + 1
		sent = sentFile{id: file.id, name: file.name, until: until, size: size, sum: tailSum(f.claimPath(file), size), held: f.Delete}
	}
	entry := filepath.Join(f.recordPath(sent), file.name)
	switch {
	case sent.held:
		err = f.hide(false, filepath.Join(f.claims, file.id), f.recordPath(sent))
		if err == nil {
			f.probation.swap(entry, sent)
		}
		return "", err
	case f.Delete:
		return "", os.Remove(f.claimPath(file))
	}
	to, err = f.move(file, f.claimPath(file), f.Done, "")
	if err != nil {
		return "", err
	}
	// The record only carries the probation over to the next process, so the file is done without it too.
	if sent.id != "" && f.hide(false, filepath.Join(f.claims, file.id), f.recordPath(sent)) == nil {
		_ = os.WriteFile(entry, nil, 0o666)
	}
	if old := f.probation.swap(to, sent); old.id != "" {
		f.dropRecord(old)
	}
	return to, nil
}

func (f *Folder) dropRecord(s sentFile) {
	_ = os.Remove(filepath.Join(f.recordPath(s), s.name)) // the next Source tries again
	_ = removeEmpty(f.recordPath(s))
}

// resumeProbation reads the records that an earlier process has left.
func (f *Folder) resumeProbation() error {
	records, err := readClaims(f.beside(sentPrefix))
	for _, record := range records {
		sent, err := parseRecord(record.id)
		if err != nil {
			continue
		}
		sent.name = record.name
		path := filepath.Join(f.recordPath(sent), sent.name)
		if !sent.held && f.Done == "" { // the card has changed, so the file is out of reach
			f.dropRecord(sent)
			continue
		}
		if !sent.held {
			path = filepath.Join(f.Done, sent.name)
			renamed := filepath.Join(filepath.Dir(path), withID(filepath.Base(path), sent.id))
			if _, err := os.Lstat(renamed); err == nil {
				path = renamed
			}
		}
		f.probation.swap(path, sent)
	}
	return err
}

// reviewProbation moves the sent files that have grown to Failed, and lets go of those whose time is up.
func (f *Folder) reviewProbation() (errs error) {
	f.probation.mu.Lock()
	paths := slices.Collect(maps.Keys(f.probation.files))
	f.probation.mu.Unlock()
	for _, path := range paths {
		errs = errors.Join(errs, f.review(path))
	}
	return f.failure(errs)
}

func (f *Folder) review(path string) error {
	f.probation.mu.Lock()
	defer f.probation.mu.Unlock()
	sent, found := f.probation.files[path]
	info, err := os.Lstat(path)
	switch {
	case !found:
		return nil
	case errors.Is(err, fs.ErrNotExist): // someone has collected it
	case err != nil:
		return err
	case info.Size() != sent.size && (sent.held || info.Size() > sent.size && tailSum(path, sent.size) == sent.sum):
		if _, err := f.keepGrown(&file{id: sent.id, name: sent.name}, path, sent.size); err != nil {
			return err
		}
		f.tally.Failed.Add(1)
	case time.Now().Unix() < sent.until:
		return nil
	}
	f.dropRecord(sent)
	delete(f.probation.files, path)
	return nil
}
