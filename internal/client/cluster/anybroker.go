package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

const (
	// hedgeWindow is the time within which every known address gets its turn.
	hedgeWindow = 1500 * time.Millisecond
	// rotationSize is how many brokers take turns to answer. It bounds the connections kept for that.
	rotationSize = 3
	// rotationPause is how long a broker that did not answer misses its turns.
	rotationPause = 30 * time.Second
)

// question is a request that changes nothing, so that several brokers may be asked at once.
type question[R any] func(ctx context.Context, conn *wire.Conn) (R, error)

type answer[R any] struct {
	addr  string
	reply R
	err   error
}

// askAny puts a question to whichever broker answers.
// A silent broker delays the next one's turn only briefly.
func askAny[R any](ctx context.Context, c *Cluster, ask question[R]) (reply R, err error) {
	addrs, contacted := c.candidates()
	var attempts sync.WaitGroup
	defer attempts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	answers := make(chan answer[R], len(addrs))
	turn := time.NewTicker(hedgeWindow / time.Duration(max(len(addrs), 2)))
	defer turn.Stop()
	var failures []error
	for started := 0; len(failures) < len(addrs); {
		if started < len(addrs) {
			addr := addrs[started]
			attempts.Go(func() { answers <- askOne(ctx, c, addr, ask) })
			started++
		}
		select {
		case <-turn.C:
		case got := <-answers:
			if got.err == nil {
				c.noteAnswer(got.addr, addrs)
				return got.reply, nil
			}
			if errors.Is(got.err, wire.ErrLogin) {
				return reply, wire.Final(got.err)
			}
			if !contacted {
				got.err = c.config.ExplainFirstContact(got.err)
			}
			failures = append(failures, got.err)
		}
	}
	return reply, unreachable(failures, contacted)
}

func askOne[R any](ctx context.Context, c *Cluster, addr string, ask question[R]) answer[R] {
	conn, err := c.connect(ctx, addr)
	var reply R
	if err == nil {
		err = c.use(ctx, conn, func(ctx context.Context, conn *wire.Conn) (err error) {
			reply, err = ask(ctx, conn)
			return err
		})
	}
	return answer[R]{addr, reply, err}
}

// askEach puts a question to all the addresses at once, and waits a while for the silent ones.
func askEach[R any](ctx context.Context, c *Cluster, addrs []string, ask question[R]) []answer[R] {
	ctx, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout/2)
	defer cancel()
	answers := make([]answer[R], len(addrs))
	var asking sync.WaitGroup
	for i, addr := range addrs {
		asking.Go(func() { answers[i] = askOne(ctx, c, addr, ask) })
	}
	asking.Wait()
	return answers
}

// noteAnswer remembers which of the candidates answered, and that those before it did not.
func (c *Cluster) noteAnswer(addr string, candidates []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.responsive = addr
	delete(c.failedAt, addr)
	for _, passed := range candidates[:slices.Index(candidates, addr)] {
		c.failedAt[passed] = time.Now()
	}
}

// rotate gives the next question to another broker. One that is cut off from
// the controller goes on answering with what it last knew, and only another can
// tell. The caller holds c.mu.
func (c *Cluster) rotate() {
	var ring []string
	all := slices.Sorted(maps.Values(c.brokers))
	for i := range all {
		addr := all[(c.spread+i)%len(all)]
		if len(ring) < rotationSize && time.Since(c.failedAt[addr]) > rotationPause {
			ring = append(ring, addr)
		}
	}
	if len(ring) > 0 {
		c.responsive = ring[(slices.Index(ring, c.responsive)+1)%len(ring)]
	}
}

// advertised returns the addresses of the brokers.
func (c *Cluster) advertised() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.brokers))
}

// candidates lists addresses, the likeliest first, and reports whether the cluster has ever answered.
func (c *Cluster) candidates() (addrs []string, contacted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, addr := range slices.Concat([]string{c.responsive}, slices.Collect(maps.Values(c.brokers)), c.config.Seeds) {
		if addr != "" && !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs, c.responsive != ""
}

// unreachable sums up why no address answered. A cluster that never has is
// more likely mistyped than away, so that is reported at once.
func unreachable(failures []error, contacted bool) error {
	err := failures[0]
	for _, failure := range failures[1:] {
		err = fmt.Errorf("%w; %w", err, failure)
	}
	err = fmt.Errorf("cannot reach Kafka: %w", err)
	if fault.HintOf(err) == "" {
		err = fault.Hint(err, "check -SRV, and that the broker is running")
	}
	if !contacted {
		return wire.Final(err)
	}
	return err
}
