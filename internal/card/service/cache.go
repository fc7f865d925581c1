package service

import (
	"container/list"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	maxCacheBytes = 64 << 20
	// entryOverhead is about what an entry takes beside its path and its body.
	entryOverhead = 200
)

// cache keeps what GET has found, by path, for a fixed time. When it is full the oldest entries go.
type cache struct {
	lifetime time.Duration
	flights  singleflight.Group

	mu     sync.Mutex
	byPath map[string]*list.Element
	byAge  list.List // of *cacheEntry
	bytes  int
}

type cacheEntry struct {
	path    string
	body    []byte
	expires time.Time
}

func (e *cacheEntry) size() int { return len(e.path) + cap(e.body) + entryOverhead }

// get calls fetch unless it has the path's body. Workers that miss the same path share one request.
func (c *cache) get(path string, fetch func() ([]byte, error)) (body []byte, cached bool, err error) {
	cached = true
	shared, err, _ := c.flights.Do(path, func() (any, error) {
		if entry := c.find(path); entry != nil {
			return entry.body, nil
		}
		cached = false
		body, err := fetch()
		if err == nil {
			c.add(&cacheEntry{path: path, body: body, expires: time.Now().Add(c.lifetime)})
		}
		return body, err
	})
	return shared.([]byte), cached && err == nil, err
}

func (c *cache) find(path string) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
	if element := c.byPath[path]; element != nil {
		return element.Value.(*cacheEntry)
	}
	return nil
}

func (c *cache) add(entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPath[entry.path] = c.byAge.PushBack(entry)
	c.bytes += entry.size()
	c.trim()
}

// forget drops a path that the map has just changed.
func (c *cache) forget(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.byPath[path]; element != nil {
		c.remove(element)
	}
}

func (c *cache) trim() {
	now := time.Now()
	for oldest := c.byAge.Front(); oldest != nil; oldest = c.byAge.Front() {
		if c.bytes <= maxCacheBytes && now.Before(oldest.Value.(*cacheEntry).expires) {
			return
		}
		c.remove(oldest)
	}
}

func (c *cache) remove(element *list.Element) {
	entry := c.byAge.Remove(element).(*cacheEntry)
	delete(c.byPath, entry.path)
	c.bytes -= entry.size()
}
