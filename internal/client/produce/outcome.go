package produce

import (
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// handleResponse deals with the reply to a request, or with its absence.
func (p *Producer) handleResponse(r *produceRequest, response *kmsg.ProduceResponse) {
	answers := map[cluster.Partition]*kmsg.ProduceResponseTopicPartition{}
	if response != nil {
		for _, topic := range response.Topics {
			for i := range topic.Partitions {
				answers[cluster.Partition{Topic: topic.Topic, Index: topic.Partitions[i].Partition}] = &topic.Partitions[i]
			}
		}
	}
	for _, b := range r.batches {
		b.inFlight = false
		b.part.inFlight--
		offset, err := int64(-1), r.err
		if answer := answers[b.part.id]; answer != nil {
			offset, err = answer.BaseOffset, wire.DetailedCode(answer.ErrorCode, answer.ErrorMessage)
		} else if response != nil {
			err = &wire.LinkError{Addr: r.conn.Addr(), Err: errors.New("the reply leaves out a partition")}
		}
		switch {
		case err == nil:
			p.stored(b, offset)
		case wire.Is(err, kafka.DuplicateSequenceNumber):
			p.stored(b, -1)
		default:
			p.handleError(b, cluster.Explain("partition "+b.part.id.String(), err))
		}
	}
}

func (p *Producer) stored(b *producerBatch, offset int64) {
	part := b.part
	if part.queue[0] == b {
		part.acknowledgedAt, part.lastErr, part.delays = time.Now(), nil, 0
	}
	part.storedInRound = p.round
	part.noteStored(b.Count())
	p.settle(b, Stored, offset)
}

func (p *Producer) settle(b *producerBatch, outcome Outcome, offset int64) {
	p.report(Result{Outcome: outcome, Partition: b.part.id, Offset: offset, Tags: b.tags})
	p.discard(b)
}

// surelyUnstored reports whether a broker gives err only before it appends.
// NOT_LEADER_OR_FOLLOWER is not among these: a leader that loses its place
// while it awaits its followers answers so, and the batch may well survive.
func surelyUnstored(err error) bool {
	return isTooLarge(err) || isInvalid(err) || isSequenceError(err) || isUnsupportedCodec(err) || wire.Is(err,
		kafka.InvalidMessage, kafka.UnknownTopicOrPartition, kafka.NotEnoughReplicas, kafka.InvalidTopic,
		kafka.InvalidRequiredAcks, kafka.TopicAuthorizationFailed, kafka.ClusterAuthorizationFailed,
		kafka.TransactionalIDAuthorizationFailed, kafka.InvalidProducerEpoch, kafka.ProducerFenced,
		kafka.InvalidTransactionState, kafka.InvalidProducerIDMapping)
}

func isTooLarge(err error) bool {
	return wire.Is(err, kafka.MessageSizeTooLarge, kafka.RecordListTooLarge)
}

func isInvalid(err error) bool { return wire.Is(err, kafka.InvalidRecord, kafka.InvalidTimestamp) }

func isSequenceError(err error) bool {
	return wire.Is(err, kafka.OutOfOrderSequenceNumber, kafka.UnknownProducerId)
}

// lagsInEpoch reports whether err comes from our own higher epoch in another partition.
// Kafka keeps an epoch for each partition, but the embedded broker keeps one for the producer.
func (p *Producer) lagsInEpoch(part *partition, err error) bool {
	return wire.Is(err, kafka.InvalidProducerEpoch) && part.epochBump < p.identity.highestBump
}

// handleError decides what follows an attempt that was not acknowledged.
func (p *Producer) handleError(b *producerBatch, err error) {
	part := b.part
	p.cluster.Trace().Warn("batch not acknowledged", "messages", b.Count(), "error", err)
	b.maybeStored = b.maybeStored || !surelyUnstored(err)
	part.acknowledgedAt = time.Time{}
	switch {
	case p.failure != nil:
		p.giveUp(b)
	case isTooLarge(err) || isInvalid(err) || p.refusesFitting(b, err):
		p.splitOrReject(b, err)
	case isSequenceError(err) || p.lagsInEpoch(part, err):
		p.handleSequenceError(b, err)
	case !wire.Retriable(err):
		p.fail(p.blameTimeout(err))
	default:
		b.failures++
		if p.config.Retries >= 0 && b.failures > p.config.Retries {
			p.fail(fault.Hint(err, "-RET %d allows no further attempt", p.config.Retries))
			return
		}
		p.delay(part, err)
	}
}

// splitOrReject halves a batch until the broker takes it or the refused message stands alone.
func (p *Producer) splitOrReject(b *producerBatch, err error) {
	switch {
	case b.Count() > 1:
		t := b.part.topic
		if isTooLarge(err) {
			t.batchSize = min(t.batchSize, max(b.Size()/2, 16<<10))
		}
		p.split(b)
	case b.part.queue[0] != b: // those ahead of it get their turn first
	case p.refusesFitting(b, err):
		p.reject(b, needsPlainLimit(b, err))
	case isTooLarge(err) && p.fitted[b.part.id.Topic]:
		p.fitOrReject(b, err)
	case isTooLarge(err):
		p.noteTooLarge(b, err)
		p.reject(b, tooLargeError(b, err))
	default:
		p.reject(b, fault.Hint(err, "a compacted topic needs keys, and a topic may bound timestamps"))
	}
}

func tooLargeError(b *producerBatch, cause error) error {
	err := fmt.Errorf("a message of about %d bytes is too large: %w", b.Size(), cause)
	return fault.Hint(err, "raise the topic's max.message.bytes, or compress with -CT")
}

// handleSequenceError answers a broker that expected another sequence number, or a higher epoch.
func (p *Producer) handleSequenceError(b *producerBatch, err error) {
	part := b.part
	lost := wire.Is(err, kafka.OutOfOrderSequenceNumber) && part.storedInRound == p.round && part.topic.replacedInRound != p.round
	switch {
	case part.queue[0] != b: // a batch ahead of it failed, and both go again in order
	case lost && part.lossInRound != p.round:
		// A new topic under the old name answers alike, so its id is looked up first.
		part.lossInRound = p.round
		p.delay(part, err)
	case lost:
		p.fail(fault.Hint(fmt.Errorf("the broker has lost messages that it had acknowledged: %w", err),
			"check the partition's end; unclean leader election and a replication factor of 1 allow such a loss"))
	case part.inFlight > 0:
		// Those behind it must be answered first. It then goes again, alone, and fails again.
	case p.bumpEpoch(part):
	case part.topic.replacedInRound == p.round:
		p.fail(part.topic.recreatedError())
	default:
		p.fail(err)
	}
}

// unreachable notes that a partition's leader could not be connected to.
func (p *Producer) unreachable(part *partition, err error) {
	if !wire.Retriable(err) {
		p.fail(err)
		return
	}
	p.delay(part, err)
}

// delay holds a partition back until its leader has been looked up again.
func (p *Producer) delay(part *partition, err error) {
	part.delays++
	part.lastErr, part.leader = err, cluster.NoLeader
	part.notBefore = time.Now().Add(p.cluster.Backoff(part.delays, err))
	p.manage.Raise()
}

// fail ends the round. Batches in flight still get their own outcomes.
func (p *Producer) fail(cause error) {
	if p.failure == nil {
		p.failure, p.failedAt = cause, time.Now()
	}
	if p.stopAddingPartitions != nil {
		p.stopAddingPartitions()
	}
	for part := range p.busyPartitions {
		for i := len(part.queue) - 1; i >= 0; i-- {
			if !part.queue[i].inFlight {
				p.giveUp(part.queue[i])
			}
		}
	}
	p.settled.Raise()
}

func (p *Producer) giveUp(b *producerBatch) {
	if b.maybeStored {
		p.strays.partitions[b.part] = true
		p.settle(b, Unknown, -1)
	} else {
		p.settle(b, NotStored, -1)
	}
}
