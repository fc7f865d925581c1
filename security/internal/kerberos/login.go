// Package kerberos logs in with SASL GSSAPI (RFC 4752), by keytab or ticket cache.
package kerberos

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

// Options names the files and principals of a login.
type Options struct {
	Config      string // krb5.conf; the system's when empty
	Service     string
	Principal   string // that of the keytab or the cache when empty
	Keytab      string // the ticket cache is used when empty
	TicketCache string // the system's when empty
}

// Login is a sasl.Mechanism that keeps its tickets fresh.
type Login struct {
	options Options
	user    string

	mu       sync.Mutex // held during a visit to the KDC
	services map[string]*lease.Lease[grant]
	granting lease.Lease[*ticket] // from the keytab
	renewed  *ticket              // the cache's ticket after our renewals; the file is never written

	renewal  sync.Once
	stop     chan struct{}
	stopOnce sync.Once
}

// grant is a service ticket and whom it was issued to.
type grant struct {
	*ticket
	owner *identity
}

// New checks the files. It does not contact the KDC.
func New(options Options) (*Login, error) {
	id, err := options.identity()
	if err != nil {
		return nil, err
	}
	// A later kinit as someone else must not change who we are.
	options.Principal = id.principal()
	return &Login{options: options, user: id.principal(), services: map[string]*lease.Lease[grant]{}, stop: make(chan struct{})}, nil
}

// User returns the principal.
func (l *Login) User() string { return l.user }

// Close stops the renewal of tickets.
func (l *Login) Close() { l.stopOnce.Do(func() { close(l.stop) }) }

// grantFor runs apart, because the library takes no context; its own time limits end it.
func (l *Login) grantFor(ctx context.Context, host string) (grant, error) {
	type result struct {
		grant grant
		err   error
	}
	done := make(chan result, 1)
	go func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if l.services[host] == nil {
			l.services[host] = new(lease.Lease[grant])
		}
		granted, err := l.services[host].Get(func() (grant, time.Time, error) { return l.fetch(host) })
		done <- result{granted, err}
	}()
	select {
	case r := <-done:
		return r.grant, r.err
	case <-ctx.Done():
		return grant{}, fault.Hint(lease.Outage(fmt.Errorf("no answer from the KDC for %s: %w", l.user, ctx.Err())),
			"check the realm's kdc lines in krb5.conf (-KCFL), and udp_preference_limit = 1 if only TCP is open")
	}
}

func (l *Login) fetch(host string) (grant, time.Time, error) {
	id, err := l.options.identity()
	if err != nil {
		return grant{}, time.Time{}, lease.Outage(err) // the files were good once, and may be in mid-rotation
	}
	owner := id.client.Credentials
	defer func() {
		id.client.Destroy() // a referral leaves a renewal goroutine behind
		id.client.Credentials = owner
	}()
	granting, err := l.grantingTicket(id)
	if err != nil {
		return grant{}, time.Time{}, err
	}
	service, err := id.serviceTicket(granting, l.options.Service, host)
	if err != nil {
		return grant{}, time.Time{}, err
	}
	return grant{service, id}, service.expires, nil
}

func (l *Login) grantingTicket(id *identity) (*ticket, error) {
	if id.cached == nil {
		return l.granting.Get(func() (*ticket, time.Time, error) {
			granting, err := id.logIn()
			if err != nil {
				return nil, time.Time{}, err
			}
			return granting, granting.expires, nil
		})
	}
	l.renewal.Do(func() { go l.keepRenewing() })
	granting := l.latest(id)
	if time.Now().After(granting.expires) {
		err := fmt.Errorf("the Kerberos ticket of %s in %s expired at %s", l.user, id.source, granting.expires.UTC().Format(time.RFC3339))
		return nil, fault.Hint(lease.Outage(err), "run kinit again, or use a keytab") // a watch waits for that
	}
	return granting, nil
}

func (l *Login) latest(id *identity) *ticket {
	if l.renewed == nil || id.cached.expires.After(l.renewed.expires) {
		l.renewed = id.cached
	}
	return l.renewed
}

// keepRenewing works by the clock, since a ticket can only be renewed while it
// is valid, and connections may need none for longer than that.
func (l *Login) keepRenewing() {
	const idlePause = time.Minute
	for due := false; ; due = true {
		pause := idlePause
		if left := l.renew(due); left > 0 {
			pause = max(left/2, time.Second)
		}
		select {
		case <-time.After(pause):
		case <-l.stop:
			return
		}
	}
}

// renew returns how long the ticket is good for. A failure is tried again, and shows at the next login if it lasts.
func (l *Login) renew(due bool) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, err := l.options.identity()
	if err != nil {
		return 0
	}
	current := l.latest(id)
	if due && time.Now().Before(current.expires) && current.renewUntil.After(current.expires) {
		if fresh, err := id.ask(current.SName, current.Realm, current, true); err == nil {
			l.renewed = fresh
		}
	}
	return time.Until(l.renewed.expires)
}
