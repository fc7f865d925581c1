package conn

import (
	"container/list"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
)

// MaxUnused is how many outputs, and how many clusters, a pool keeps open that nobody
// is using. Rules and programs can compute new settings for every message.
const MaxUnused = 32

// Lease counts the users of something in a pool, such as a cluster. Its methods
// need the lock of the pool's Leases, unless they say otherwise.
type Lease struct {
	// Queue is the list in which the lease waits to be closed while it has no user, oldest first.
	Queue *list.List
	// Close closes the leased thing and takes it out of the pool. It is nil once it has run.
	Close func() error

	users atomic.Int64
	needs []*Lease // those that this one is a user of
	place *list.Element
}

// Hold adds a user.
func (l *Lease) Hold() {
	l.users.Add(1)
	l.leaveQueue()
}

// Share adds a user without taking the lock. The caller must already be a user.
func (l *Lease) Share() { l.users.Add(1) }

// Need keeps other open for as long as l is.
func (l *Lease) Need(other *Lease) {
	if other != l && !slices.Contains(l.needs, other) {
		other.Hold()
		l.needs = append(l.needs, other)
	}
}

func (l *Lease) leaveQueue() {
	if l.place != nil {
		l.Queue.Remove(l.place)
		l.place = nil
	}
}

// End closes l, and then whatever l needed that has no other user.
func (l *Lease) End() error {
	if l.Close == nil {
		return nil
	}
	l.leaveQueue()
	err := l.Close()
	l.Close = nil
	for _, needed := range l.needs {
		err = errors.Join(err, needed.drop())
	}
	return err
}

// drop takes a user away, and closes l at once if that was the last.
func (l *Lease) drop() error {
	if l.users.Add(-1) > 0 {
		return nil
	}
	return l.End()
}

// Leases is the lock of a pool's leases.
type Leases struct {
	sync.Mutex
	Log *slog.Logger
}

// Release takes a user away. If too many things are then unused, it closes the one that has been unused the longest. It
// takes the lock.
func (ls *Leases) Release(l *Lease) {
	if l.users.Add(-1) > 0 {
		return
	}
	ls.Lock()
	defer ls.Unlock()
	if l.users.Load() > 0 || l.place != nil || l.Close == nil {
		return // another user came, and perhaps went, while we waited for the lock
	}
	l.place = l.Queue.PushBack(l)
	if l.Queue.Len() <= MaxUnused {
		return
	}
	if err := l.Queue.Front().Value.(*Lease).End(); err != nil {
		ls.Log.Warn("could not close an unused connection cleanly", "error", err)
	}
}
