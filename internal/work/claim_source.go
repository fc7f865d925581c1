package work

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// endsInterval is how often the ends of paused partitions are asked for.
const endsInterval = time.Second

// ErrOverdue means that running events outlasted the time that a rebalance allows.
var ErrOverdue = fault.Sentinel(fault.InDoubt, "running events did not finish within the rebalance timeout")

// claimSource is a Claim as an engine's Source.
type claimSource struct {
	*Claim

	mu sync.Mutex
	// paused holds the ends of paused partitions. No fetch reports those, and a
	// blocked partition is just the one whose lag an operator watches.
	paused  map[Partition]int64
	endsErr error
}

// Source returns the claim's partitions as a Source, whose Read ends with the claim.
func (c *Claim) Source() Source { return &claimSource{Claim: c, paused: map[Partition]int64{}} }

func (s *claimSource) Starts() Offsets { return s.Claim.Starts }

func (s *claimSource) Read(ctx context.Context, to Receiver) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	helpers.Go(func() { s.trackPausedEnds(ctx) })
	helpers.Go(func() { end(s.handOver(ctx, to)) })
	for {
		chunk, err := s.Fetcher.Poll(ctx)
		if ctx.Err() != nil && err != nil {
			if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
				return nil
			}
		}
		if err != nil {
			return err
		}
		to.Deliver(ctx, chunk.Partition, chunk)
		err = chunk.Err()
		chunk.Release()
		if err != nil {
			return err
		}
	}
}

// handOver waits for the group to ask for the partitions, and takes them back from the receiver.
func (s *claimSource) handOver(ctx context.Context, to Receiver) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.revoked.Done():
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer context.AfterFunc(s.lost, func() { abandon(ErrRebalanced) })()
	// The last tenth is left for joining again.
	ctx, cancel := context.WithTimeoutCause(ctx, s.feed.settings.RebalanceTimeout/10*9, ErrOverdue)
	defer cancel()
	return to.Revoke(ctx, cluster.Sorted(s.Starts()))
}

func (s *claimSource) Pause(p Partition, from Position) {
	s.Fetcher.Pause(p)
	s.Fetcher.Seek(p, from) // what was read ahead makes room for the other partitions
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused[p] = max(s.paused[p], from.Offset)
}

func (s *claimSource) Resume(p Partition) {
	s.Fetcher.Resume(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.paused, p)
}

func (s *claimSource) Withheld() bool { return s.Fetcher.Withheld() }

func (s *claimSource) Ends() map[Partition]int64 {
	ends := s.Fetcher.Ends()
	s.mu.Lock()
	defer s.mu.Unlock()
	for p, end := range s.paused {
		ends[p] = max(ends[p], end)
	}
	return ends
}

func (s *claimSource) Outage() error {
	trouble := s.Fetcher.Trouble()
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(trouble, s.endsErr)
}

func (s *claimSource) trackPausedEnds(ctx context.Context) {
	for cluster.Sleep(ctx, endsInterval) {
		s.mu.Lock()
		paused := cluster.Sorted(s.paused)
		s.mu.Unlock()
		asking, cancel := context.WithTimeout(ctx, 10*endsInterval)
		ends, err := s.feed.cluster.ListOffsets(asking, paused, cluster.Latest, !s.feed.settings.ReadUncommitted)
		if cancel(); ctx.Err() != nil {
			return
		}
		s.mu.Lock()
		s.endsErr = err
		for p, end := range ends {
			if _, still := s.paused[p]; still {
				s.paused[p] = end.Offset
			}
		}
		s.mu.Unlock()
	}
}
