// Package lease keeps a token or a ticket for as long as it is worth using.
package lease

import (
	"errors"
	"time"
)

// Lease holds a value that expires. The zero Lease is empty. It is not safe for concurrent use.
type Lease[T any] struct {
	value            T
	renewAt, expires time.Time
}

// Get returns the value, and fetches another once half of its life is over: a
// broker ends a session when its token expires, so an old one is of little use.
// While the issuer is down, the old value serves until it expires.
func (l *Lease[T]) Get(fetch func() (T, time.Time, error)) (T, error) {
	if time.Now().Before(l.renewAt) {
		return l.value, nil
	}
	value, expires, err := fetch()
	now := time.Now()
	if err != nil {
		if errors.As(err, new(outage)) && now.Before(l.expires) {
			l.renewAt = now.Add(l.expires.Sub(now) / 4)
			return l.value, nil
		}
		return value, err
	}
	// Round drops the monotonic clock, which stands still while a machine sleeps.
	*l = Lease[T]{value, now.Add(expires.Sub(now) / 2).Round(0), expires.Round(0)}
	return value, nil
}

type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Temporary tells the connection that the login is worth trying again.
func (outage) Temporary() bool { return true }

// Outage marks err as the issuer being unreachable, as opposed to refusing us.
func Outage(err error) error { return outage{err} }
