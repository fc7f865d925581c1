// Package fetch reads partitions ahead of their consumer, with one loop for
// each broker and a bound on the bytes held.
package fetch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

// Config says how to fetch.
type Config struct {
	Committed         bool          // isolation.level is read_committed
	MinBytes          int32         // fetch.min.bytes
	MaxBytes          int32         // fetch.max.bytes
	PartitionMaxBytes int32         // max.partition.fetch.bytes; 0 for no limit of its own
	MaxWait           time.Duration // fetch.max.wait.ms
	Rack              string        // client.rack
	// TopicIDs says which topic of each name the starting positions lie in, where that is known.
	TopicIDs map[string]cluster.TopicID
	// ReadAhead is the number of bytes held in chunks at which fetching waits.
	ReadAhead int
	// Relocate decides where to go on when a position is no longer in the log.
	// Its error ends the fetcher, unless that is ErrPark.
	Relocate func(ctx context.Context, d Displacement) (cluster.Position, error)
}

// Displacement is a position that the log does not hold. Unless a field says more, it is outside the log.
type Displacement struct {
	Partition cluster.Partition
	Position  cluster.Position
	// Truncated says that a new leader's log diverges from what was read, at Divergence.
	Truncated  bool
	Divergence cluster.Position
	// Successor is the topic that has taken the name of the one being read, or nil.
	// No position in it can be fetched, so Relocate must return an error.
	Successor *cluster.Topic
}

// ErrPark is Relocate's way to stop reading one partition.
var ErrPark = errors.New("the partition is parked")

// Fetcher reads a set of partitions, which may change while it runs. One goroutine
// takes its chunks; the other methods may be called from any.
type Fetcher struct {
	cluster *cluster.Cluster
	config  Config
	stop    context.CancelFunc
	running sync.WaitGroup
	changed wait.Signal // for the consumer
	reroute wait.Signal // for the router

	mu        sync.Mutex
	cursors   map[cluster.Partition]*cursor
	loops     map[int32]*loop
	queue     []*Chunk
	held      int    // bytes in replies that chunks refer to
	turn      uint64 // counts replies with data, to serve partitions in turn
	lastPause time.Time
	troubled  map[*cursor]error // why each cannot be fetched just now
	err       error
}

// cursor is the state of one partition.
type cursor struct {
	id         cluster.Partition
	topicID    cluster.TopicID // of the topic that next lies in, if that is known
	next       cluster.Position
	end        int64
	lastServed uint64
	paused     bool
	// version changes whenever a reply on its way must no longer count.
	version uint64

	broker     int32 // whose loop fetches it, or cluster.NoLeader
	leader     cluster.PartitionInfo
	outOfRange bool
	parked     bool
	added      bool // to a running fetcher, and no loop has had it yet
	throttled  bool // the last reply was emptied by a quota, so end may be out of date
	replica    replicaState
}

// Start begins to read from starts. Ends holds what is known of the partitions' ends.
func Start(c *cluster.Cluster, config Config, starts, ends cluster.Offsets) *Fetcher {
	ctx, stop := context.WithCancel(context.Background())
	f := &Fetcher{
		cluster: c, config: config, stop: stop,
		changed: wait.NewSignal(), reroute: wait.NewSignal(),
		cursors: make(map[cluster.Partition]*cursor, len(starts)),
		loops:   map[int32]*loop{}, troubled: map[*cursor]error{},
	}
	for id, start := range starts {
		f.cursors[id] = newCursor(id, config.TopicIDs[id.Topic], start, ends[id])
	}
	f.running.Go(func() { f.route(ctx) })
	return f
}

func newCursor(id cluster.Partition, topicID cluster.TopicID, start, end cluster.Position) *cursor {
	return &cursor{id: id, topicID: topicID, next: start, end: end.Offset, broker: cluster.NoLeader}
}

// Add begins to read more partitions, with arguments like those of Start and Config.TopicIDs.
// A partition that is being read already starts afresh, as if it had been removed first.
func (f *Fetcher) Add(starts, ends cluster.Offsets, topicIDs map[string]cluster.TopicID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.remove(logpos.Sorted(starts))
	for id, start := range starts {
		c := newCursor(id, topicIDs[id.Topic], start, ends[id])
		c.added = true
		f.cursors[id] = c
	}
}

// Remove stops reading partitions, and drops what was read ahead of them.
// Chunks that were taken stay valid until they are released.
func (f *Fetcher) Remove(partitions []cluster.Partition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.remove(partitions)
}

func (f *Fetcher) remove(partitions []cluster.Partition) {
	for _, id := range partitions {
		if c := f.cursors[id]; c != nil {
			c.moveTo(cluster.NoLeader)
			delete(f.cursors, id)
			delete(f.troubled, c)
		}
	}
	f.dropQueued(func(chunk *Chunk) bool { return f.cursors[chunk.Partition] == nil })
	f.wakeLoops()
	f.reroute.Raise()
	f.changed.Raise()
}

// Close stops fetching. Chunks that were taken stay valid until they are released.
func (f *Fetcher) Close() {
	f.stop()
	f.running.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropQueued(func(*Chunk) bool { return true })
	f.fail(errors.New("the fetcher is closed"))
}

// Poll waits for the next chunk. Its errors are final: outages are retried
// inside, and show in Trouble.
func (f *Fetcher) Poll(ctx context.Context) (*Chunk, error) {
	for {
		if chunk, err := f.Take(); chunk != nil || err != nil {
			return chunk, err
		}
		select {
		case <-f.changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Take returns the next chunk, or nil if none is ready.
func (f *Fetcher) Take() (*Chunk, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) == 0 {
		return nil, f.err
	}
	chunk := f.queue[0]
	f.queue[0], f.queue = nil, f.queue[1:]
	return chunk, nil
}

// Changed fires when Take, Behind or Trouble may have something new to say.
func (f *Fetcher) Changed() <-chan struct{} { return f.changed }

// Behind reports whether more is known to be coming, or an outage or a quota hides whether it is.
func (f *Fetcher) Behind() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.cursors {
		if !c.paused && !c.parked && (c.next.Offset < c.end || f.troubled[c] != nil || c.throttled) {
			return true
		}
	}
	return len(f.queue) > 0
}

// Withheld reports whether a quota has emptied the latest reply for some partition, so that Ends may be out of date.
func (f *Fetcher) Withheld() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.cursors {
		if !c.paused && !c.parked && c.throttled {
			return true
		}
	}
	return false
}

// Trouble returns why some partition cannot be fetched just now, or nil.
func (f *Fetcher) Trouble() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for c, trouble := range f.troubled {
		if !c.paused {
			return trouble
		}
	}
	return nil
}

// Ends returns the latest known end of each partition: under read_committed,
// its last stable offset.
func (f *Fetcher) Ends() map[cluster.Partition]int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	ends := make(map[cluster.Partition]int64, len(f.cursors))
	for id, c := range f.cursors {
		ends[id] = c.end
	}
	return ends
}

// Pause stops new fetches of a partition. Chunks on their way still arrive.
func (f *Fetcher) Pause(id cluster.Partition) {
	f.update(id, func(c *cursor) { c.paused, f.lastPause = true, time.Now() })
}

// Resume undoes Pause.
func (f *Fetcher) Resume(id cluster.Partition) {
	f.update(id, func(c *cursor) { c.paused = false })
}

// Seek drops what was read ahead of a partition, and reads on from position.
func (f *Fetcher) Seek(id cluster.Partition, position cluster.Position) {
	f.update(id, func(c *cursor) {
		c.next, c.outOfRange = position, false
		c.version++
		f.dropQueued(func(chunk *Chunk) bool { return chunk.Partition == id })
	})
}

func (f *Fetcher) update(id cluster.Partition, change func(*cursor)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if c := f.cursors[id]; c != nil {
		change(c)
		f.wakeLoops()
	}
}

func (f *Fetcher) dropQueued(match func(*Chunk) bool) {
	f.queue = slices.DeleteFunc(f.queue, func(chunk *Chunk) bool {
		if !match(chunk) {
			return false
		}
		chunk.releaseLocked()
		return true
	})
}

func (f *Fetcher) wakeLoops() {
	for _, l := range f.loops {
		l.wake.Raise()
	}
}

// fail ends the fetcher. Chunks that are queued are still handed out first.
func (f *Fetcher) fail(err error) {
	if f.err == nil {
		f.err = err
	}
	f.stop()
	f.changed.Raise()
}
