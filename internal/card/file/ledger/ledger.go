// Package ledger has the file outputs that hold each message once: appended
// files and rolled files. Start with Writer.Begin, and then Writer.Resume.
//
// A disk and Kafka cannot commit as one. Rows could wait out of sight until their
// offsets are stored, but a successor on another machine would then lose them. So the
// rows go first, and a hidden note beside them says which bytes belong to which offsets.
// Before a partition is read, its new owner compares the note with the stored
// offsets, and cuts out the rows of the messages that it is about to read again.
//
// Any number of processes may write one output. A commit holds a file lock from
// before its first byte until the fate of its offsets is known, so a doubt that
// is found in the note is that of a commit that has failed or died. The note also names
// each partition's owner, which stops a member that was frozen while its partitions moved.
//
// Rows are cut out only where it can be shown that they are ours and uncommitted. Where they might
// be doubled or stay hidden otherwise, a person decides: see refusal.go. The risk that is
// left is that a process which is frozen in a commit holds up the others.
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// closeTime bounds the wait for the lock in Close.
const closeTime = 10 * time.Second

// Options say how a Writer writes.
type Options struct {
	// Roll, unless it is zero, makes the path stand for a series of files.
	Roll Limits
	// Envelopes, if set, says that records are bodies, and makes each file of them.
	Envelopes wrap.Maker
	// Counter, if set, gives each rolled file its control number.
	Counter format.Counter
	// Map is the name of the watch, or else of the map's file. It tells a map that was changed from another that shares the folder.
	Map  string
	Warn func(text string)
}

// Writer is a work.Resumer for an appended file, or for a series of rolled files.
type Writer struct {
	name    string // as the user gave it
	path    string // with links followed, so that all its writers meet at one lock
	options Options
	names   names // of rolled files
	gzip    bool
	id      string // tells this writer from the others
	began   time.Time
	// former says that no card has this path any longer, so its envelopes are unknown.
	former bool
	// inMap, if set, reports whether the same map writes another output too.
	inMap func(*Writer) bool

	turn chan struct{} // holds a token while this process has the lock
	lock *flock.Flock
	// These are guarded by the lock.
	live   *flock.Flock // see showLife
	note   *note
	reader string
	used   bool                  // so that Close has something to do
	latest map[string]*wrap.File // for each series, the file that its latest commit ended in
	spare  []byte                // a buffer, kept from one commit to the next

	mu       sync.Mutex
	stored   work.Offsets // since the latest Resume
	clock    *time.Timer  // closes a rolled file
	closed   bool
	reported string // the latest failure to publish
	ticks    sync.WaitGroup
}

// New returns the output for a path, and touches no file. Close it.
func New(path string, options Options) *Writer {
	o := &Writer{name: path, path: path, options: options, id: rand.Text()[:12], began: time.Now(), turn: make(chan struct{}, 1), stored: work.Offsets{}}
	o.gzip, o.latest = options.Envelopes.Gzip(), map[string]*wrap.File{}
	if o.rolls() {
		// The path is only a pattern for names, so a link of that name is not followed.
		o.names = newNames(path, options.Roll)
		o.path = filepath.Join(safefile.Resolve(o.names.folder), o.names.stem())
	} else {
		o.path = safefile.Resolve(path)
	}
	o.lock = safefile.NewLock(o.beside("lock"), 0o666)
	return o
}

// Name returns the path as the user gave it.
func (o *Writer) Name() string { return o.name }

// Key implements work.Output. A series has another lock than an appended file of the same path, and so another key.
func (o *Writer) Key() string {
	if o.rolls() {
		return o.lock.Path()
	}
	return o.path
}

// Output implements work.Route.
func (o *Writer) Output() work.Output { return o }

// Destination implements card.Destined. For rolled files it gives the pattern, since only a commit chooses the file.
func (o *Writer) Destination() (kind, name string) { return "file", o.name }

// LastingNote implements card.Lasting. Only the note of rolled files tells which committed rows are still hidden.
func (o *Writer) LastingNote() string {
	if !o.rolls() {
		return ""
	}
	return o.beside("note")
}

func (o *Writer) rolls() bool { return o.options.Roll != Limits{} }

// beside returns the path of one of the output's hidden files.
func (o *Writer) beside(suffix string) string {
	if o.rolls() {
		suffix = "roll." + suffix // the same path may be appended to as well
	}
	return filepath.Join(filepath.Dir(o.path), "."+filepath.Base(o.path)+"."+suffix)
}

// Usable returns why no note can be kept for the output, or nil. It creates the folder of rolled files.
func (o *Writer) Usable() error {
	if o.rolls() {
		if err := os.MkdirAll(filepath.Dir(o.path), 0o777); err != nil {
			return o.failure(err)
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(o.path), filepath.Base(o.beside("*")))
	if err != nil {
		return o.failure(err)
	}
	return o.failure(errors.Join(probe.Close(), os.Remove(probe.Name())))
}

// NoNote is the warning for an appended file that is not Usable.
func NoNote(path string) string {
	return "no hidden note can be written beside " + path + ", so after a crash it may hold messages twice, or part of one; allow new files in its folder"
}

// Same reports whether both write one file. A commit of both would wait for its own lock.
func (o *Writer) Same(other *Writer) bool { return o.lock.Path() == other.lock.Path() }

// Inspect removes any part of a record that a crash has left in an appended
// file. Unless the file is empty, it calls look while nobody writes.
func (o *Writer) Inspect(ctx context.Context, look func(size int64) error) error {
	if size, err := sizeOf(o.path); size == 0 {
		return o.failure(err)
	}
	if err := o.acquire(ctx); err != nil {
		return err
	}
	defer o.release()
	o.used = true
	if size := o.note.Files[0].Size; size > 0 {
		return look(size)
	}
	return nil
}

// Stored implements work.Resumer.
func (o *Writer) Stored(offsets work.Offsets) {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.Copy(o.stored, offsets)
}

// Close publishes the open rolled file, and gives up the partitions. No commit may be in progress.
func (o *Writer) Close() error {
	o.stopClock()
	defer o.endLife()
	if !o.used {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	if err := o.acquire(ctx); errors.Is(err, context.DeadlineExceeded) {
		return o.failure(fmt.Errorf("another process holds %s", o.lock.Path()))
	} else if err != nil {
		return err
	}
	defer o.release()
	o.disown()
	if !o.rolls() && len(o.note.Owners)+len(o.note.Doubts) == 0 {
		// The last writer of an appended file leaves nothing beside it. What cannot be removed does no harm.
		for _, suffix := range []string{"note.new", "note", "lock"} {
			_ = os.Remove(o.beside(suffix))
		}
		return nil
	}
	o.abandonDoubts()
	o.seal()
	err := o.save()
	if err == nil {
		err = o.publishSealed()
	}
	if err == nil {
		o.endLife()
		o.removeSignOfLife()
	}
	return o.failure(err)
}

func (o *Writer) warn(format string, args ...any) {
	o.options.Warn(o.name + ": " + fmt.Sprintf(format, args...))
}

func (o *Writer) failure(err error) error {
	if fault.Classify(err) == fault.NeedsPerson { // it has a hint of its own
		return fault.New(fault.TargetDown, "cannot write %s: %w", o.name, err)
	}
	return safefile.Failure(o.name, err)
}
