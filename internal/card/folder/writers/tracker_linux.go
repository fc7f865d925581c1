package writers

import (
	"bytes"
	"encoding/binary"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	followed = unix.IN_CREATE | unix.IN_OPEN | unix.IN_MODIFY | unix.IN_CLOSE | unix.IN_MOVE | unix.IN_DELETE | unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR
	// patience is how long a write counts whose opening was not seen. Setting
	// a file's time or size by its path looks the same, and no close follows that.
	patience = time.Minute
)

// Tracker follows the opens, writes and closes in folders through inotify, which
// shows those of every user on this machine. It cannot know what came before Follow.
// The zero value is ready, and it is safe for concurrent use.
type Tracker struct {
	mu      sync.Mutex
	fd      int
	buffer  []byte           // nil until fd is open
	folders map[string]int32 // a folder has one watch descriptor, by whatever path it is followed
	files   map[entry]use
	moving  use    // of the file that was last renamed away
	cookie  uint32 // of that rename
}

// entry is a file's name in a folder that is followed.
type entry struct {
	folder int32
	name   string
}

// use is what has happened to a file since a writer last closed it.
type use struct {
	opens   int
	created bool
	written time.Time
}

func (u use) writing() bool { return !u.written.IsZero() || u.created && u.opens > 0 }

// Follow adds a folder, without those below it. If the system's limits refuse, its writers stay unknown.
func (t *Tracker) Follow(dir string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buffer == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return
		}
		t.fd, t.buffer = fd, make([]byte, 64<<10)
		t.folders, t.files = map[string]int32{}, map[entry]use{}
	}
	if id, err := unix.InotifyAddWatch(t.fd, dir, followed); err == nil {
		t.folders[filepath.Clean(dir)] = int32(id)
	}
}

// Update takes in what has happened since the last call.
func (t *Tracker) Update() {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	// A read that leaves half the buffer free has emptied the queue.
	for n := len(t.buffer); n > len(t.buffer)/2; {
		n, _ = unix.Read(t.fd, t.buffer) // EAGAIN says that there is no more
		for events := t.buffer[:max(n, 0)]; len(events) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(events, binary.NativeEndian, &event) // the kernel gives whole events
			end := size + int(event.Len)
			t.note(event, string(bytes.TrimRight(events[size:end], "\x00")), now)
			events = events[end:]
		}
	}
	maps.DeleteFunc(t.files, func(_ entry, u use) bool {
		return u.opens == 0 && !u.written.IsZero() && now.Sub(u.written) > patience
	})
}

func (t *Tracker) note(event unix.InotifyEvent, name string, now time.Time) {
	is := func(mask uint32) bool { return event.Mask&mask != 0 }
	file := entry{event.Wd, name}
	u := t.files[file]
	switch {
	case is(unix.IN_Q_OVERFLOW):
		t.doubt(now)
		return
	case is(unix.IN_IGNORED):
		maps.DeleteFunc(t.folders, func(_ string, id int32) bool { return id == event.Wd })
		maps.DeleteFunc(t.files, func(e entry, _ use) bool { return e.folder == event.Wd })
		return
	case is(unix.IN_ISDIR):
		return
	case is(unix.IN_CREATE):
		u = use{created: true}
	case is(unix.IN_OPEN):
		u.opens++
	case is(unix.IN_MODIFY):
		u.written = now
	case is(unix.IN_CLOSE_NOWRITE):
		u.opens = max(u.opens-1, 0)
		u.created = u.created && u.opens > 0 // it was made as a hard link
	case is(unix.IN_MOVED_FROM):
		t.moving, t.cookie = u, event.Cookie
		u = use{}
	case is(unix.IN_MOVED_TO) && event.Cookie == t.cookie:
		u = t.moving
	default: // its writer has closed it, or it is deleted or replaced
		u = use{}
	}
	if u == (use{}) {
		delete(t.files, file)
	} else {
		t.files[file] = u
	}
}

// doubt gives each writer only the time of patience, since its close may be among events that were lost.
func (t *Tracker) doubt(now time.Time) {
	for file, u := range t.files {
		if u.writing() {
			t.files[file] = use{written: now}
		} else {
			delete(t.files, file)
		}
	}
}

// Writing reports whether, at the last Update, a writer had begun on a file and had not closed it.
func (t *Tracker) Writing(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.files[entry{t.folders[filepath.Dir(path)], filepath.Base(path)}].writing()
}

// Close forgets all folders.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buffer != nil {
		_ = unix.Close(t.fd)
		t.buffer, t.folders, t.files = nil, nil, nil
	}
}
