package schema

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"kafka-adapter/internal/fault"
)

// cache holds what was fetched or compiled. However many ask for one key, it is made once.
type cache[V any] struct {
	lifetime time.Duration // 0 for ever

	mu      sync.RWMutex
	entries map[string]*entry[V]
	latest  atomic.Pointer[entry[V]] // one message mostly has the schema of the last
	flights singleflight.Group
}

type entry[V any] struct {
	key   string
	value V
	made  time.Time
}

// mostCached bounds the schemas that one configuration keeps. Each is fetched once for each topic.
const mostCached = 1000

func (c *cache[V]) peek(key string) (value V, fresh bool) {
	e := c.latest.Load()
	if e == nil || e.key != key {
		c.mu.RLock()
		if e = c.entries[key]; e != nil {
			c.latest.Store(e)
		}
		c.mu.RUnlock()
	}
	if e == nil {
		return value, false
	}
	return e.value, c.lifetime == 0 || time.Since(e.made) < c.lifetime
}

// get keeps an outdated value through an outage, and never keeps an error.
func (c *cache[V]) get(ctx context.Context, key string, create func(context.Context) (V, error)) (value V, _ error) {
	// The work outlives ctx, since others may be waiting for it. The registry's timeout bounds it.
	done := c.flights.DoChan(key, func() (any, error) {
		if value, fresh := c.peek(key); fresh {
			return value, nil
		}
		value, err := create(context.WithoutCancel(ctx))
		c.mu.Lock()
		defer c.mu.Unlock()
		if old, found := c.entries[key]; found && fault.Classify(err) == fault.Wait {
			value, err = old.value, nil
		}
		if err == nil {
			c.store(key, value)
		}
		return value, err
	})
	select {
	case result := <-done:
		return result.Val.(V), result.Err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (c *cache[V]) store(key string, value V) {
	if c.entries == nil {
		c.entries = map[string]*entry[V]{}
	}
	for other := range c.entries { // any one makes room
		if len(c.entries) < mostCached {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = &entry[V]{key, value, time.Now()}
	c.latest.Store(nil)
}
