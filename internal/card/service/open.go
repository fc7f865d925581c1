package service

import (
	"container/list"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// clients holds the services of one open map.
type clients struct {
	mu     sync.Mutex
	byName map[string]*client
}

// open reads the service's files, and connects to nothing.
func (s *service) open(env *card.Env) (*client, error) {
	all := card.Shared(env, func() *clients { return &clients{byName: map[string]*client{}} })
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.byName[s.name]; c != nil {
		return c, nil
	}
	c := &client{
		service: s, env: env,
		gate:    card.Keep[gates](env.Common, nil).of(s),
		answers: &cache{lifetime: s.cache, byPath: map[string]*list.Element{}},
		counts:  card.Keep[card.Requests](env.Kept, nil),
	}
	if env.Purpose != card.Test {
		if err := c.loadTransport(); err != nil {
			return nil, err
		}
	}
	c.counts.Update(s.name, func(*card.ServiceStatus) {})
	all.byName[s.name] = c
	return c, nil
}

func (c *client) loadTransport() (err error) {
	if c.unusable != nil {
		return fault.Default(fault.Usage, c.unusable)
	}
	c.transport, err = security.LoadHTTP(c.http)
	if err != nil {
		return card.About(c.service, err)
	}
	c.transport.Header = c.header
	c.transport.EnvironmentProxy = true
	c.transport.Pace = c.gate.pass
	return nil
}

// check opens the service. In a trial it also connects and gets a token, but sends the service no request.
func (s *service) check(ctx context.Context, env *card.Env) error {
	c, err := s.open(env)
	if err != nil || env.Purpose != card.Trial {
		return err
	}
	err = c.transport.Probe(ctx, c.url)
	if err == nil {
		return nil
	}
	o, cause := judgeSilence(err)
	return o.mark(fault.TargetDown, fmt.Errorf("%s: %w", s, cause))
}

// Note implements card.Noter.
func (all *clients) Note() string {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all.byName)) {
		if pause := all.byName[name].gate.held(); pause > 0 {
			return fmt.Sprintf("throttled by service %s for another %s", name, pause.Truncate(time.Second)+time.Second)
		}
	}
	return ""
}

// Close implements io.Closer.
func (all *clients) Close() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, c := range all.byName {
		if c.transport != nil {
			c.transport.CloseIdleConnections()
		}
	}
	return nil
}
