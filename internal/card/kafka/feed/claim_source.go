package feed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// endsInterval is how often the ends of paused partitions are asked for.
const endsInterval = time.Second

// claimSource is a Claim as an engine's Source.
type claimSource struct {
	*Claim
	changed func()
	// delivering is held from taking a chunk until it is delivered, so that no chunk is delivered after its partition
	// was revoked.
	delivering sync.Mutex

	mu sync.Mutex
	// paused holds the ends of paused partitions. No fetch reports those, and a
	// blocked partition is just the one whose lag an operator watches.
	paused  map[work.Partition]int64
	endsErr error
	// anyPaused is raised by Pause, so that nothing need wake while no partition is paused.
	anyPaused wait.Signal
	gaining   int   // changes whose partitions are not being read yet
	gainErr   error // why not
}

// Source returns the claim's partitions as a Source, whose Read ends with the claim.
// It calls changed whenever it has gained or given up some partitions and goes on.
func (c *Claim) Source(changed func()) work.Source {
	return &claimSource{Claim: c, changed: changed, paused: map[work.Partition]int64{}, anyPaused: wait.NewSignal()}
}

func (s *claimSource) Starts() work.Offsets {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return maps.Clone(s.Claim.Starts)
}

func (s *claimSource) Read(ctx context.Context, to work.Receiver) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	helpers.Go(func() { s.trackPausedEnds(ctx) })
	helpers.Go(func() { end(s.followGroup(ctx, to, end)) })
	for ctx.Err() == nil {
		delivered, err := s.deliverChunk(ctx, to)
		if err != nil {
			return fault.Default(fault.SourceDown, err)
		}
		if !delivered {
			select {
			case <-s.Fetcher.Changed():
			case <-ctx.Done():
			}
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// deliverChunk passes on the fetcher's next chunk, if one is ready.
func (s *claimSource) deliverChunk(ctx context.Context, to work.Receiver) (delivered bool, err error) {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	chunk, err := s.Fetcher.Take()
	if chunk == nil {
		return false, err
	}
	defer chunk.Release()
	to.Deliver(ctx, chunk.Partition, chunk)
	return true, chunk.Err()
}

func (s *claimSource) Pause(p work.Partition, from work.Position) {
	s.Fetcher.Pause(p)
	s.Fetcher.Seek(p, from) // what was read ahead makes room for the other partitions
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused[p] = max(s.paused[p], from.Offset)
	s.anyPaused.Raise()
}

func (s *claimSource) Resume(p work.Partition) {
	s.Fetcher.Resume(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.paused, p)
}

func (s *claimSource) Withheld() bool {
	withheld := s.Fetcher.Withheld()
	s.mu.Lock()
	defer s.mu.Unlock()
	return withheld || s.gaining > 0
}

func (s *claimSource) Ends() map[work.Partition]int64 {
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
	return cmp.Or(trouble, s.endsErr, s.gainErr)
}

func (s *claimSource) trackPausedEnds(ctx context.Context) {
	for wait.Sleep(ctx, endsInterval) {
		s.mu.Lock()
		paused := logpos.Sorted(s.paused)
		s.mu.Unlock()
		asking, cancel := context.WithTimeout(ctx, 10*endsInterval)
		ends, err := s.feed.cluster.ListOffsets(asking, paused, cluster.Latest, !s.feed.settings.ReadUncommitted)
		cancel()
		if ctx.Err() != nil {
			return
		}
		if s.NoticeGone(ctx, err) {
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
		if len(paused) == 0 && err == nil {
			s.anyPaused.Wait(ctx, time.Hour)
		}
	}
}
