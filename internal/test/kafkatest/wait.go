package kafkatest

import (
	"context"
	"errors"
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failing test uses it up.
const Patience = 2 * time.Minute

// Context returns a context that ends after Patience, or after the test.
func Context(t testing.TB) context.Context { return within(t, Patience) }

func within(t testing.TB, limit time.Duration) context.Context {
	// Not t.Context, which has ended by the time cleanups use their broker.
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits until condition holds. What completes "waiting for".
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	Retry(t, what, func() error {
		if !condition() {
			return errors.New("it did not happen")
		}
		return nil
	})
}

// Retry calls try until it succeeds, and fails the test with its last error after Patience.
func Retry(t testing.TB, what string, try func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

// Await returns the next value from a channel, or the zero value once it is closed.
func Await[T any](t testing.TB, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(Patience):
		t.Fatalf("waiting for %s: it did not happen", what)
		panic("unreachable")
	}
}
