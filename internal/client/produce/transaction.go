package produce

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/addoffsetstotxn"
	"github.com/segmentio/kafka-go/protocol/addpartitionstotxn"
	"github.com/segmentio/kafka-go/protocol/endtxn"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// A transaction (KIP-98) runs AddPartitionsToTxn, Produce, AddOffsetsToTxn,
// TxnOffsetCommit and EndTxn. None of these names the transaction, only the
// producer's id and epoch. A request that went unanswered may therefore arrive
// late and count in the next one: a late EndTxn would commit half of it.
//
// There are three ways to deal with that:
//
//   - Use one epoch throughout, and take the risk.
//   - Let the broker raise the epoch at every EndTxn (KIP-890, transactions V2).
//     That needs Kafka 4.0, so older brokers would need a second path.
//   - Raise the epoch ourselves after every failure and every unanswered request
//     (KIP-360, Kafka 2.5), so that brokers refuse whatever is still in flight.
//     Those before Kafka 3.7 need one more step; see strays.go.
//
// We take the third. It costs a round trip only after trouble. InitProducerId
// shows the old epoch, so a producer that was fenced cannot fence its successor.
// Offsets carry the group's generation (KIP-447), which stops a member that has
// lost its partitions whatever its transactional id.
//
// Two risks remain. If no attempt of EndTxn is answered, the outcome is unknown
// (fault.ErrInDoubt), and only the stored offsets can tell. And a coordinator that
// aborts a transaction for its timeout answers as if there were a successor;
// checkSuccessor tells them apart, and where it cannot, we stop as if fenced.

// TimeoutError is a transaction that the coordinator aborted for its age.
type TimeoutError struct {
	Timeout   time.Duration
	Throttled bool
	Err       error
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("the transaction outlasted its transaction.timeout.ms of %d: %v", e.Timeout.Milliseconds(), e.Err)
}

func (e *TimeoutError) Unwrap() error { return e.Err }

// blameTimeout names the timeout behind a refused epoch, if the transaction is
// old enough. Abort finds out if there is a successor after all. The lock is held.
func (p *Producer) blameTimeout(err error) error {
	aborted := isFenced(err) || wire.Is(err, kafka.InvalidTransactionState)
	if !aborted || !p.identity.open || time.Since(p.identity.opened) < p.config.TransactionTimeout {
		return err
	}
	p.identity.timedOut = &TimeoutError{Timeout: p.config.TransactionTimeout, Throttled: p.recentThrottle() != nil, Err: p.blameQuota(err)}
	return fault.Hint(p.identity.timedOut, "raise transaction.timeout.ms with -AP, or commit less at once")
}

// TimedOut returns the timeout that ended the current transaction, or nil. Ask before Abort.
func (p *Producer) TimedOut() *TimeoutError { return p.currentIdentity().timedOut }

// transact runs a request that changes the transaction, and reports whether
// some attempt went unanswered. Such an attempt may still arrive, during the
// next transaction, so the epoch is then raised before that begins.
func (p *Producer) transact(ctx context.Context, who cluster.Coordinator, ask wire.Request) (unanswered bool, err error) {
	started, undescribed, verifies := time.Now(), false, false
	err = p.cluster.RetryFor(ctx, p.config.MaxBlock, func(ctx context.Context) error {
		return p.cluster.CoordinateOnce(ctx, who, func(ctx context.Context, conn *wire.Conn) error {
			undescribed, verifies = !conn.Serves(kmsg.DescribeTransactions), conn.VerifiesTransactions()
			err := ask(ctx, conn)
			// A coordinator that moves or times out may have written its log all the same.
			if wire.IsLink(err) || wire.Is(err, kafka.RequestTimedOut, kafka.NotCoordinatorForGroup, kafka.GroupCoordinatorNotAvailable, kafka.GroupLoadInProgress, kafka.Unknown) {
				unanswered = true
			}
			return err
		})
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity.stale = p.identity.stale || unanswered || err != nil && !isDenied(err) && !cluster.IsGone(err)
	p.identity.fenced = p.identity.fenced || isFenced(err)
	p.identity.undescribed = p.identity.undescribed || undescribed
	p.strays.refused = p.strays.refused || verifies
	if !p.identity.open && (unanswered || err == nil) {
		p.identity.open, p.identity.opened = true, started
	}
	return unanswered, p.blameTimeout(err)
}

// addWaitingPartitions adds to the transaction the partitions whose batches wait for that.
func (p *Producer) addWaitingPartitions() {
	if !p.transactional() {
		return
	}
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	ctx, cancel := context.WithCancel(p.life)
	defer cancel()

	var waiting []*partition
	p.mu.Lock()
	for part := range p.busyPartitions {
		if !part.inTransaction {
			waiting = append(waiting, part)
		}
	}
	p.stopAddingPartitions = cancel
	p.mu.Unlock()
	if len(waiting) == 0 {
		return
	}

	ids := make([]cluster.Partition, len(waiting))
	for i, part := range waiting {
		ids[i] = part.id
	}
	err := p.renewIfExpired(ctx, func(who identity) error { return p.addPartitions(ctx, who, ids, p.recheckUnknown) })
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.fail(err)
		return
	}
	for _, part := range waiting {
		part.inTransaction = true
	}
	p.wakeSenders()
}

// renewIfExpired runs a request that may be the transaction's first. If it is, and
// the coordinator has forgotten an id that was idle for long, a new one serves as well.
func (p *Producer) renewIfExpired(ctx context.Context, request func(identity) error) error {
	who := p.currentIdentity()
	err := request(who)
	if wire.Is(err, kafka.InvalidProducerIDMapping) && !who.open {
		if err = p.renew(ctx, who); err == nil {
			err = request(p.currentIdentity())
		}
	}
	return err
}

// recheckUnknown looks at the topics of partitions that a broker does not know. If
// one went with its topic and that has a successor, this ends the round, and so the retries.
func (p *Producer) recheckUnknown(ctx context.Context, failed []cluster.Partition, err error) error {
	if wire.Is(err, kafka.UnknownTopicOrPartition) {
		p.recheck(ctx, logpos.TopicNames(failed)...)
	}
	return err
}

// addPartitions adds all the partitions to the transaction, or none. Each answer's error passes through check.
func (p *Producer) addPartitions(ctx context.Context, who identity, ids []cluster.Partition, check func(context.Context, []cluster.Partition, error) error) error {
	request := &addpartitionstotxn.Request{TransactionalID: p.config.TransactionalID, ProducerID: who.id, ProducerEpoch: who.epoch}
	for name, indexes := range logpos.ByTopic(ids) {
		request.Topics = append(request.Topics, addpartitionstotxn.RequestTopic{Name: name, Partitions: indexes})
	}
	_, err := p.transact(ctx, p.coordinator(), func(ctx context.Context, conn *wire.Conn) error {
		reply, err := wire.Ask[*addpartitionstotxn.Response](ctx, conn, request)
		if err != nil {
			return err
		}
		// When one partition is refused, the others are "not attempted", which says nothing.
		const notAttempted = 55
		var skipped error
		for _, topic := range reply.Results {
			for _, result := range topic.Results {
				failure := cluster.PartitionError(cluster.Partition{Topic: topic.Name, Index: result.PartitionIndex}, result.ErrorCode)
				if result.ErrorCode == notAttempted {
					skipped = failure
				} else {
					err = cluster.Worse(err, failure)
				}
			}
		}
		return check(ctx, ids, cmp.Or(err, skipped))
	})
	return err
}

// AddOffsets makes a group's offsets part of the transaction. The group's
// coordinator refuses them if the member belongs to an older generation (KIP-447).
// After a cluster.GoneError the transaction is still good, and the other offsets can be added.
func (p *Producer) AddOffsets(ctx context.Context, member group.Identity, entries group.Entries) error {
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	err := p.renewIfExpired(ctx, func(who identity) error { return p.addGroup(ctx, who, member.Group) })
	if err != nil {
		return err
	}
	request := p.offsetsRequest(member, entries)
	absence := p.cluster.NewAbsence()
	unanswered, err := p.transact(ctx, cluster.GroupCoordinator(member.Group), func(ctx context.Context, conn *wire.Conn) error {
		reply, err := wire.Do[*kmsg.TxnOffsetCommitResponse](ctx, conn, request, 0)
		if err != nil {
			return err
		}
		var failed []cluster.Partition
		for _, topic := range reply.Topics {
			for _, result := range topic.Partitions {
				id := cluster.Partition{Topic: topic.Topic, Index: result.Partition}
				if result.ErrorCode != 0 {
					failed = append(failed, id)
					err = cluster.Worse(err, cluster.PartitionError(id, result.ErrorCode))
				}
			}
		}
		return absence.Check(ctx, failed, err)
	})
	if unanswered || ctx.Err() != nil {
		p.mu.Lock()
		p.strays.groups[member.Group] = true
		p.mu.Unlock()
	}
	return group.CommitError(member, err)
}

func (p *Producer) addGroup(ctx context.Context, who identity, name string) error {
	request := &addoffsetstotxn.Request{TransactionalID: p.config.TransactionalID, ProducerID: who.id, ProducerEpoch: who.epoch, GroupID: name}
	_, err := p.transact(ctx, p.coordinator(), wire.Asking(request, func(reply *addoffsetstotxn.Response) error { return wire.Code(reply.ErrorCode) }))
	return err
}

func (p *Producer) offsetsRequest(member group.Identity, entries group.Entries) *kmsg.TxnOffsetCommitRequest {
	who := p.currentIdentity()
	request := kmsg.NewPtrTxnOffsetCommitRequest()
	request.TransactionalID, request.ProducerID, request.ProducerEpoch = p.config.TransactionalID, who.id, who.epoch
	request.Group, request.Generation, request.MemberID, request.InstanceID = member.Group, member.Generation, member.MemberID, member.InstanceID
	for name, indexes := range logpos.ByTopic(logpos.Sorted(entries)) {
		topic := kmsg.TxnOffsetCommitRequestTopic{Topic: name}
		for _, index := range indexes {
			entry := entries[cluster.Partition{Topic: name, Index: index}]
			topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
				Partition: index, Offset: entry.Offset, LeaderEpoch: entry.Epoch, Metadata: &entry.Note,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	return request
}

// Commit ends the transaction after a successful Flush. Unless its error is
// fault.ErrInDoubt, nothing was committed. Abort should follow any error.
func (p *Producer) Commit(ctx context.Context) error {
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	unanswered, err := p.end(ctx, true)
	if err != nil && (unanswered || wire.Is(err, kafka.ConcurrentTransactions)) {
		return fmt.Errorf("%w: %w", fault.ErrInDoubt, err)
	}
	return err
}

// Abort ends a transaction that will not be committed, so that readers need
// not wait for its timeout, and readies the producer for the next. It returns
// fault.ErrFenced if there will be none. After any other error the next Init tries again.
func (p *Producer) Abort(ctx context.Context) error {
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	who := p.currentIdentity()
	if !who.open && !who.stale {
		return nil
	}
	p.mu.Lock()
	p.identity.stale = true
	p.mu.Unlock()
	if err := p.abortBeforeRenewal(ctx); err != nil {
		// Readers, ours too, wait for this transaction, and its timeout would fence us.
		// No other will have its epoch, so the request is harmless however late it arrives.
		timeout, abort := p.config.TransactionTimeout, p.endRequest(who, false)
		p.running.Go(func() {
			_ = p.cluster.RetryFor(p.life, timeout, func(ctx context.Context) error {
				return p.cluster.CoordinateOnce(ctx, p.coordinator(), abort)
			})
		})
		return err
	}
	return p.renew(ctx, p.currentIdentity())
}

// abortBeforeRenewal asks to abort, and returns an error if the epoch must not be raised yet.
//
// Whatever the answer, a new epoch settles the transaction. A commit in doubt that
// did arrive stands: the coordinator never turns one into an abort. But if
// InitProducerId finds the transaction still open, the coordinator aborts it and
// fences the epoch that asked. Only checkSuccessor can tell that from a takeover,
// so without DescribeTransactions the abort has to be answered first.
func (p *Producer) abortBeforeRenewal(ctx context.Context) error {
	_, err := p.end(ctx, false)
	if p.currentIdentity().undescribed && (fault.Classify(err) == fault.Wait || ctx.Err() != nil) {
		return err
	}
	return nil
}

func (p *Producer) endRequest(who identity, commit bool) wire.Request {
	request := &endtxn.Request{TransactionalID: p.config.TransactionalID, ProducerID: who.id, ProducerEpoch: who.epoch, Committed: commit}
	return wire.Asking(request, func(reply *endtxn.Response) error { return wire.Code(reply.ErrorCode) })
}

func (p *Producer) end(ctx context.Context, commit bool) (unanswered bool, err error) {
	who := p.currentIdentity()
	if !who.open {
		return false, nil
	}
	unanswered, err = p.transact(ctx, p.coordinator(), p.endRequest(who, commit))
	if err != nil {
		return unanswered, err
	}
	p.cluster.Trace().Info("transaction ended", "transactional_id", p.config.TransactionalID, "committed", commit)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity.open = false
	for _, t := range p.topics {
		for _, part := range t.partitions {
			part.inTransaction = false
		}
	}
	return unanswered, nil
}
