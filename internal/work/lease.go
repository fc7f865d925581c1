package work

import (
	"container/list"
	"errors"
	"sync/atomic"
)

// maxUnused is how many outputs and clusters a pool keeps open that nobody is
// using. Rules and programs can compute new settings for every message.
const maxUnused = 32

// lease counts the users of something in a pool: a cluster, a producerPool, a catch-up
// set or a route. The pool's lock guards all but users.
type lease struct {
	users atomic.Int64
	// needs are the leases that this one is a user of.
	needs []*lease
	// queue is where it waits to be closed while it has no user, oldest first.
	queue *list.List
	place *list.Element
	// close also takes the thing out of the pool. It is nil once it has run.
	close func() error
}

// hold adds a user. The pool's lock is held.
func (l *lease) hold() {
	l.users.Add(1)
	l.leaveQueue()
}

// share adds a user without the lock. The caller must be one already.
func (l *lease) share() { l.users.Add(1) }

// need keeps other open for as long as l is. The pool's lock is held.
func (l *lease) need(other *lease) {
	other.hold()
	l.needs = append(l.needs, other)
}

func (l *lease) leaveQueue() {
	if l.place != nil {
		l.queue.Remove(l.place)
		l.place = nil
	}
}

// end closes l, and then what only l was using. The pool's lock is held.
func (l *lease) end() error {
	if l.close == nil {
		return nil
	}
	l.leaveQueue()
	err := l.close()
	l.close = nil
	for _, needed := range l.needs {
		if needed.users.Add(-1) == 0 {
			err = errors.Join(err, needed.end())
		}
	}
	return err
}

// release takes a user away, and closes what has been unused the longest if there is too much of it.
func (p *Pool) release(l *lease) {
	if l.users.Add(-1) > 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users.Load() > 0 || l.place != nil || l.close == nil {
		return // another user came, and perhaps went, while we waited for the lock
	}
	l.place = l.queue.PushBack(l)
	if l.queue.Len() > maxUnused {
		if err := l.queue.Front().Value.(*lease).end(); err != nil {
			p.log.Warn("could not close an unused connection cleanly", "error", err)
		}
	}
}
