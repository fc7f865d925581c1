package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/initproducerid"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// identity is the producer's id and epoch, and whether brokers still accept them.
type identity struct {
	id    int64 // -1 before the first Init
	epoch int16
	// highestBump is the most that any partition adds to epoch; see bumpEpoch.
	highestBump int16
	// stale asks for a new epoch before the next round. That makes the brokers
	// refuse any request of the old one that is still in flight, and has the
	// coordinator end a transaction that is still open.
	stale    bool
	fenced   bool          // a broker has refused the epoch
	open     bool          // the coordinator may hold an open transaction
	opened   time.Time     // when that was first asked for
	timedOut *TimeoutError // set once it is known to have outlasted its timeout
	// undescribed means that the coordinator lacks DescribeTransactions (Kafka 3.0).
	undescribed bool
}

func (p *Producer) transactional() bool { return p.config.TransactionalID != "" }

func (p *Producer) coordinator() cluster.Coordinator {
	return cluster.TransactionCoordinator(p.config.TransactionalID)
}

// AllowTime sets the transaction timeout for the rounds that follow. If the
// broker refuses one that was raised, they get as much of it as can be had.
func (p *Producer) AllowTime(timeout time.Duration) {
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusedTimeout > 0 {
		timeout = min(timeout, max(p.refusedTimeout/2, p.config.TransactionTimeout))
	}
	if timeout != p.config.TransactionTimeout {
		p.config.TransactionTimeout, p.identity.stale = timeout, true
	}
}

// LongestTimeout returns how much of wanted AllowTime may yet get from the broker.
func (p *Producer) LongestTimeout(wanted time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusedTimeout > 0 {
		return min(wanted, p.refusedTimeout/2)
	}
	return wanted
}

// lowerTimeout halves a raised timeout that was over the broker's
// transaction.max.timeout.ms, and reports false if it was not a raised one.
func (p *Producer) lowerTimeout() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := p.config.TransactionTimeout
	if p.grantedTimeout == 0 || asked <= p.grantedTimeout {
		return false
	}
	p.refusedTimeout, p.config.TransactionTimeout = asked, max(asked/2, p.grantedTimeout)
	return true
}

// Init makes sure of a producer id. With a transactional id, the first Init
// fences the previous owner and aborts what that left open.
func (p *Producer) Init(ctx context.Context) error {
	p.coordinating.Lock()
	defer p.coordinating.Unlock()
	current := p.currentIdentity()
	if !p.config.Idempotent {
		return nil
	}
	if current.id >= 0 && !current.stale {
		return p.shutOutStrays(ctx)
	}
	if current.undescribed {
		if err := p.abortBeforeRenewal(ctx); err != nil {
			return err
		}
	}
	return p.renew(ctx, p.currentIdentity())
}

func (p *Producer) currentIdentity() identity {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.identity
}

// renew gets a new epoch. It shows the coordinator the current one (KIP-360), so that
// a producer which has been fenced cannot fence its successor in turn.
func (p *Producer) renew(ctx context.Context, current identity) error {
	fresh := identity{id: -1, epoch: -1}
	if !p.transactional() {
		current = fresh
	}
	next, err := current, wire.Code(int16(kafka.ProducerFenced))
	if !current.fenced {
		next, err = p.requestIdentity(ctx, current)
	}
	if isFenced(err) && current.open {
		err = p.checkSuccessor(ctx, current, err)
	}
	if wire.Is(err, kafka.InvalidProducerIDMapping) || errors.Is(err, errTimedOut) {
		if p.config.TakeOnce {
			return fmt.Errorf("transactional id %s: %w: %s", p.config.TransactionalID, fault.ErrLapsed, err.Error())
		}
		next, err = p.requestIdentity(ctx, fresh)
	}
	if errors.Is(err, errNoVerdict) && current.timedOut != nil {
		return p.timedOutOrFenced(*current.timedOut)
	}
	if isFenced(err) && p.config.TakeOnce {
		return fmt.Errorf("%s: %w", p.config.TransactionalID, fault.ErrDeposed)
	}
	if isFenced(err) {
		return fault.Hint(fmt.Errorf("%w %s", fault.ErrFenced, p.config.TransactionalID), "give each process its own -TID")
	}
	if wire.Is(err, kafka.InvalidTransactionTimeout) {
		if p.lowerTimeout() {
			return p.renew(ctx, current)
		}
		return fault.Hint(err, "set transaction.timeout.ms within the broker's transaction.max.timeout.ms")
	}
	if err != nil {
		return err
	}
	p.cluster.Trace().Info("producer id", "id", next.id, "epoch", next.epoch, "transactional_id", p.config.TransactionalID)
	p.adopt(next)
	return p.shutOutStrays(ctx)
}

func (p *Producer) adopt(next identity) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity, p.grantedTimeout = next, p.config.TransactionTimeout
	for _, t := range p.topics {
		for _, part := range t.partitions {
			part.sequence, part.epochBump, part.inTransaction, part.acknowledgedAt = 0, 0, false, time.Time{}
		}
	}
}

func (p *Producer) requestIdentity(ctx context.Context, current identity) (next identity, err error) {
	request := &initproducerid.Request{
		TransactionalID: p.config.TransactionalID, TransactionTimeoutMs: int32(p.config.TransactionTimeout.Milliseconds()),
		ProducerID: current.id, ProducerEpoch: current.epoch,
	}
	ask := wire.Asking(request, func(reply *initproducerid.Response) error {
		next = identity{id: reply.ProducerID, epoch: reply.ProducerEpoch}
		return wire.Code(reply.ErrorCode)
	})
	err = p.cluster.RetryFor(ctx, p.config.MaxBlock, func(ctx context.Context) error {
		if p.transactional() {
			return p.cluster.CoordinateOnce(ctx, p.coordinator(), ask)
		}
		err := p.cluster.OnAnyBroker(ctx, ask)
		if wire.Is(err, kafka.ClusterAuthorizationFailed) {
			return cluster.Explain("this user may write to no topic", err)
		}
		return err
	})
	return next, err
}

func isFenced(err error) bool { return wire.Is(err, kafka.ProducerFenced, kafka.InvalidProducerEpoch) }

var (
	errTimedOut  = errors.New("the coordinator aborted the transaction")
	errNoVerdict = errors.New("the coordinator does not describe transactions")
)

// timedOutOrFenced names both causes of an old transaction's end. It is an
// fault.ErrFenced, as in Java: to go on with this id could fence a successor.
func (p *Producer) timedOutOrFenced(timedOut TimeoutError) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	timedOut.Err = p.blameQuota(fmt.Errorf("either the broker ended it, or %w %s", fault.ErrFenced, p.config.TransactionalID))
	return fault.Hint(&timedOut, "raise transaction.timeout.ms with -AP, or commit less at once; and give each process its own -TID")
}

// checkSuccessor tells the two causes of a fencing apart, and returns
// errTimedOut if there is no successor. A coordinator that aborts our open
// transaction raises the epoch by one. A successor's Init raises it once more,
// and leaves the state Empty. DescribeTransactions (KIP-664) shows both.
// Where that is not to be had, it adds errNoVerdict to fenced.
func (p *Producer) checkSuccessor(ctx context.Context, ours identity, fenced error) error {
	verdict := fenced
	request := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{p.config.TransactionalID}}
	err := p.cluster.Coordinate(ctx, p.coordinator(), wire.Doing(request, 0, func(reply *kmsg.DescribeTransactionsResponse) (err error) {
		for _, txn := range reply.TransactionStates {
			err = wire.Code(txn.ErrorCode)
			if txn.ProducerID == ours.id && txn.ProducerEpoch == ours.epoch+1 && (txn.State == "CompleteAbort" || txn.State == "PrepareAbort") {
				verdict = errTimedOut
			}
		}
		return err
	}))
	if fault.Classify(err) == fault.Wait || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	if err != nil {
		return fmt.Errorf("%w (%w)", fenced, errNoVerdict)
	}
	return verdict
}
