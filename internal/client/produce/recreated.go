package produce

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// A produce request names its topic, so a broker stores it just as well in a
// new topic of that name, in a partition that was picked by the old count.
// Topic ids come with Produce v13, which would opt in to transactions V2
// (KIP-890). So the producer looks at the id itself (KIP-516): after an error,
// and before it writes to a topic that has nothing in flight.
const (
	// recheckInterval is the least time between two such looks.
	recheckInterval = time.Second
	// recheckTimeout keeps a look from holding up a Send during an outage.
	recheckTimeout = 2 * time.Second
)

// ErrRecreated ends a round whose messages were meant for a topic that has been replaced.
var ErrRecreated = fault.Sentinel(fault.Wait, "was deleted and created again while it was being written")

// recheck makes one attempt to learn of topics afresh. If that fails, what is
// known stays, and the batches meet the outage. Call it without the lock.
func (p *Producer) recheck(ctx context.Context, names ...string) {
	ctx, cancel := context.WithTimeout(ctx, recheckTimeout)
	defer cancel()
	p.cluster.Forget(names...)
	described, err := p.cluster.Lookup(ctx, names, false)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		p.topics[name].refreshedAt = time.Now()
		if err == nil && described[name].Err == nil {
			p.updateTopic(described[name])
		}
	}
}

// replacedBy reports whether described is another topic than t. Brokers before
// Kafka 2.8 give no id, but no topic ever loses a partition.
func (t *topic) replacedBy(described cluster.Topic) bool {
	if unknown := (cluster.TopicID{}); t.id == unknown || described.ID == unknown {
		return len(described.Partitions) < t.count()
	}
	return t.id != described.ID
}

// replace goes over to a new topic of the same name, with count partitions.
//
// Sequence numbers run on until the next round, which gets a new epoch. Kafka
// takes any from a producer that it does not know; for brokers that do not, see
// handleSequenceError. Starting again from 0 under this epoch would be unsafe: if the
// news came from a broker that lags, the leader would drop batches as repeats.
func (p *Producer) replace(t *topic, count int) {
	p.cluster.Trace().Warn("the topic was created again", "topic", t.name, "partitions", count)
	misplaced := count != t.count() && !t.idle()
	// What a transaction wrote to the old topic is gone, so the rest must not commit.
	torn := slices.ContainsFunc(t.partitions, func(part *partition) bool { return part.inTransaction })
	if misplaced || torn {
		p.fail(t.recreatedError())
	}
	p.identity.stale = true
	t.indexes, t.batchSize, t.replacedInRound = t.indexes[:0], p.batchSize(), p.round
	for _, part := range t.partitions {
		part.acknowledgedAt = time.Time{}
	}
}

func (t *topic) recreatedError() error {
	return fault.Hint(fmt.Errorf("topic %s %w", t.name, ErrRecreated), "send the messages again")
}
