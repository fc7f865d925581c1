package service

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"kafka-adapter/internal/wait"
)

// maxRetryAfter keeps a mistaken Retry-After from stopping a watch for days.
const maxRetryAfter = 5 * time.Minute

// gate spaces out the requests to one service, from all watches of a launcher.
type gate struct {
	limiter *rate.Limiter

	mu        sync.Mutex
	heldUntil time.Time
	// unanswered holds, by Idempotency-Key, until when the service may still be at work on an attempt.
	unanswered map[string]time.Time
}

// gates holds the gate of each service, by its name and URL.
type gates struct {
	mu        sync.Mutex
	byService map[[2]string]*gate
}

func (all *gates) of(s *service) *gate {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byService == nil {
		all.byService = map[[2]string]*gate{}
	}
	key := [2]string{s.name, s.url}
	if all.byService[key] == nil {
		all.byService[key] = &gate{limiter: rate.NewLimiter(s.rate, 1), unanswered: map[string]time.Time{}}
	}
	g := all.byService[key]
	g.limiter.SetLimit(s.rate) // a reload may have changed it
	return g
}

// pass returns when one request may be sent.
func (g *gate) pass(ctx context.Context) error {
	for {
		if pause := g.held(); pause > 0 && !wait.Sleep(ctx, pause) {
			return ctx.Err()
		}
		if err := g.limiter.Wait(ctx); err != nil {
			return err
		}
		if g.held() <= 0 { // another worker may have been throttled meanwhile
			return nil
		}
	}
}

// held returns how much longer the service has asked to be left alone.
func (g *gate) held() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.heldUntil)
}

func (g *gate) hold(pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(pause); until.After(g.heldUntil) {
		g.heldUntil = until
	}
}

// noteUnanswered notes that the service may be at work on a key for a while.
func (g *gate) noteUnanswered(key string, while time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for other, until := range g.unanswered {
		if now.After(until) {
			delete(g.unanswered, other)
		}
	}
	g.unanswered[key] = now.Add(while)
}

func (g *gate) mayBeAtWork(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.unanswered[key])
}

// retryAfter returns the pause that an answer asks for, or 0. A date counts from the service's own clock.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); (err == nil || errors.Is(err, strconv.ErrRange)) && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, min(until.Sub(now), maxRetryAfter))
}
