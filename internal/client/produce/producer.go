// Package produce writes messages: batched, pipelined, idempotent, and if
// asked in transactions. Every message that it accepts gets one outcome.
//
// A producer stops at the first message that it cannot store. Going on would
// leave a hole in that partition, and later messages would overtake the retry.
// Survey is for a caller that will not retry.
package produce

import (
	"context"
	"sync"
	"time"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/wait"
)

// Config says how to produce.
type Config struct {
	Acks               int16 // acks
	Idempotent         bool  // enable.idempotence
	TransactionalID    string
	TakeOnce           bool          // never take the id afresh: another producer may have had it in between
	TransactionTimeout time.Duration // transaction.timeout.ms
	Retries            int64         // retries; negative for no limit but Timeout
	Timeout            time.Duration // delivery.timeout.ms
	MaxBlock           time.Duration // max.block.ms
	Codec              batch.Codec
	Memory             int           // buffer.memory
	BatchSize          int           // batch.size; 0 for as large as the broker takes
	MaxRequestSize     int           // max.request.size; 0 leaves it to the broker
	MaxInFlight        int           // max.in.flight.requests.per.connection
	Linger             time.Duration // linger.ms
	RoundRobin         bool          // place messages in turn, whatever their keys
	CreateTopics       bool          // allow.auto.create.topics
}

// Outcome is what became of a write.
type Outcome int

// A write has one of three outcomes.
const (
	Stored Outcome = iota
	NotStored
	Unknown // it may be stored, now or later
)

// Result is the outcome of some messages that went to one partition together.
type Result struct {
	Outcome   Outcome
	Partition cluster.Partition
	// Offset is that of the first stored message, or -1 if the broker did not say.
	Offset int64
	// Tags are the numbers given to Send. The slice is reused after the report.
	Tags []int64
}

// Producer serves one goroutine at a time. Each round runs from Begin through
// any number of Sends to Flush; in a transaction, on to Commit or Abort.
type Producer struct {
	cluster  *cluster.Cluster
	config   Config
	life     context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	manage   wait.Signal // wakes the manager
	settled  wait.Signal // wakes the caller
	clock    *time.Timer
	watchdog *time.Timer

	// coordinating is held across requests to the transaction coordinator, and taken before mu.
	coordinating sync.Mutex

	mu                   sync.Mutex
	report               func(Result)
	round                uint64 // counts Begins
	topics               map[string]*topic
	lastTopic            *topic
	senders              map[int32]*sender
	spare                []*producerBatch
	now                  int64 // milliseconds, or 0 when the clock must be read again
	memory               int   // capacity of the unsettled batches
	unsettled            int
	watching             bool // the watchdog is set
	urgent               bool // the caller waits, so part-filled batches go at once
	failure              error
	failedAt             time.Time
	identity             identity
	refusedTimeout       time.Duration // the shortest transaction timeout that was too long for the broker, or 0
	grantedTimeout       time.Duration // the transaction timeout of the latest identity
	strays               strays
	survey               survey
	fitted               map[string]bool    // this round's topics; see CompressToFit
	stopAddingPartitions context.CancelFunc // ends the manager's request, if it has one out
}

// New returns a producer that connects when it is first used.
func New(c *cluster.Cluster, config Config) *Producer {
	p := &Producer{
		cluster: c, config: config,
		manage: wait.NewSignal(), settled: wait.NewSignal(),
		topics: map[string]*topic{}, senders: map[int32]*sender{}, fitted: map[string]bool{},
		strays:   strays{partitions: map[*partition]bool{}, groups: map[string]bool{}},
		identity: identity{id: -1, epoch: -1},
	}
	p.life, p.stop = context.WithCancel(context.Background())
	p.clock = time.AfterFunc(time.Hour, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.now = 0
	})
	p.watchdog = time.AfterFunc(time.Hour, p.checkDeadlines)
	p.running.Go(p.runManager)
	return p
}

// Begin starts a round. Report hears every outcome, from other goroutines but
// never two at once, and must not call the producer.
func (p *Producer) Begin(ctx context.Context, report func(Result)) error {
	if p.transactional() {
		if err := p.awaitUnmuted(ctx); err != nil {
			return err
		}
	}
	if err := p.Init(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report, p.failure, p.lastTopic, p.now = report, nil, nil, 0
	p.survey = survey{}
	clear(p.fitted)
	p.round++
	return nil
}

// Flush waits until every accepted message has its outcome, and returns the
// reason if some were not stored. When ctx ends, nothing more is sent and the
// requests in flight get a moment to be answered. After a success, more
// Sends may follow.
func (p *Producer) Flush(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.await(ctx, true, func() bool { return p.unsettled == 0 })
	if p.config.Acks == 0 {
		p.confirmRead(ctx)
	}
	if p.failure != nil {
		// Sequence numbers may have holes now, and a late request must not count.
		p.identity.stale = true
	}
	return p.failure
}

// Cancel gives up on whatever has not been sent yet. Flush must follow.
func (p *Producer) Cancel(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fail(cause)
}

// await returns when done holds. The lock is free meanwhile.
func (p *Producer) await(ctx context.Context, urgent bool, done func() bool) {
	if done() {
		return
	}
	p.urgent = urgent
	p.wakeSenders()
	for cancelled := ctx.Done(); !done(); {
		p.mu.Unlock()
		select {
		case <-p.settled:
			p.mu.Lock()
		case <-cancelled:
			p.mu.Lock()
			cancelled = nil
			if p.unsettled > 0 {
				p.fail(p.blameQuota(ctx.Err()))
			}
		}
	}
	p.urgent = false
}

// confirmRead has each sender make sure that its broker has read all that was
// sent without acknowledgement, since the process may exit next.
func (p *Producer) confirmRead(ctx context.Context) {
	for _, s := range p.senders {
		s.confirm = s.unconfirmed
	}
	p.await(ctx, true, func() bool {
		for _, s := range p.senders {
			if s.confirm {
				return false
			}
		}
		return true
	})
}

func (p *Producer) wakeSenders() {
	for _, s := range p.senders {
		s.wake.Raise()
	}
}

// Close stops the producer, which must be between rounds.
func (p *Producer) Close() {
	p.stop()
	p.clock.Stop()
	p.watchdog.Stop()
	p.running.Wait()
}
