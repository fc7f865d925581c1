package produce

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// requestSize is where a request stops taking batches of further partitions.
const requestSize = 4<<20 - 4096

// sender writes to one broker. One goroutine puts requests together, one writes
// them and one reads their replies, so that several are in flight at once.
type sender struct {
	*Producer
	broker        int32
	wake          wait.Signal
	awaitingWrite chan *produceRequest // on their way to the connection
	awaitingReply chan *produceRequest // on their way to a reply
	lastUse       time.Time

	// Guarded by the producer's lock:
	conn        *wire.Conn
	inFlight    int
	mutedUntil  time.Time // the end of the broker's latest throttle
	unconfirmed bool      // under acks 0: something was sent since the last confirmation
	confirm     bool      // Flush waits for one
}

func (p *Producer) startSender(broker int32) *sender {
	s := &sender{Producer: p, broker: broker, wake: wait.NewSignal()}
	s.awaitingWrite, s.awaitingReply = make(chan *produceRequest, p.config.MaxInFlight), make(chan *produceRequest, p.config.MaxInFlight)
	p.running.Go(s.planRequests)
	p.running.Go(s.writeRequests)
	p.running.Go(s.readReplies)
	return s
}

func (s *sender) planRequests() {
	defer close(s.awaitingWrite)
	for s.life.Err() == nil {
		s.mu.Lock()
		batches, wait := s.due()
		conn := s.conn
		usable := conn != nil && !conn.Closed() && (s.inFlight > 0 || time.Since(s.lastUse) < s.trustIdle())
		var r *produceRequest
		if len(batches) > 0 && usable {
			r = &produceRequest{batches: batches, conn: conn}
			s.inFlight++
			s.unconfirmed = s.config.Acks == 0
			for _, b := range batches {
				s.markInFlight(b, s)
			}
		}
		draining, confirm := s.inFlight > 0 && !usable, s.confirm
		s.mu.Unlock()

		switch {
		case r != nil:
			r.sealed.Go(func() { r.err = s.build(r) }) // several compress at once
			s.lastUse = time.Now()
			s.awaitingWrite <- r
		case len(batches) > 0 && !draining:
			s.connect(conn)
		case confirm:
			s.confirmSent(conn)
		default:
			s.wake.Wait(s.life, wait)
		}
	}
	if s.conn != nil {
		s.conn.Close()
	}
}

// trustIdle is how long a silent connection is used without a test. A request
// on one that has died has an unknown outcome, which only a retry under
// idempotence can put right.
func (s *sender) trustIdle() time.Duration {
	if s.config.Idempotent {
		return time.Minute
	}
	return time.Second
}

// due picks the batches for the next request, the oldest first, or says how long to wait for some.
func (s *sender) due() (batches []*producerBatch, wait time.Duration) {
	wait = time.Hour
	if s.inFlight >= s.config.MaxInFlight {
		return nil, wait
	}
	now := time.Now()
	if now.Before(s.mutedUntil) {
		return nil, s.mutedUntil.Sub(now)
	}
	for part := range s.busyPartitions {
		s.sift(part)
		if b, later := s.nextBatch(part, s, now); b != nil {
			batches = append(batches, b)
		} else if !later.IsZero() {
			wait = min(wait, later.Sub(now))
		}
	}
	slices.SortFunc(batches, func(a, b *producerBatch) int { return a.created.Compare(b.created) })
	room := min(requestSize, s.maxRequestSize())
	for i, b := range batches {
		room -= b.Size()
		if s.cluster.RequestLimit() > 0 { // it counts the whole request
			room -= batchFraming + len(b.part.id.Topic)
		}
		if room < 0 && i > 0 {
			return batches[:i], 0
		}
	}
	return batches, wait
}

// connect makes sure of a live connection. No batch is at stake meanwhile.
func (s *sender) connect(conn *wire.Conn) {
	var err error
	for borrowed := false; err == nil; borrowed = true {
		if conn != nil && !conn.Closed() && s.ping(conn) == nil {
			break
		}
		if conn != nil {
			s.cluster.Discard(conn)
		}
		conn, err = s.cluster.BorrowBroker(s.life, s.broker)
		if borrowed {
			break // the idle ones are gone, so this one is new
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn, s.lastUse = conn, time.Now()
	if err == nil {
		return
	}
	for part := range s.busyPartitions {
		if part.leader == s.broker {
			s.unreachable(part, err)
		}
	}
}

func (s *sender) ping(conn *wire.Conn) error {
	ctx, cancel := context.WithTimeout(s.life, s.cluster.Config().ConnectTimeout)
	defer cancel()
	return conn.Ping(ctx)
}

// confirmSent fails the round if the broker hung up, its only way to refuse a request under acks 0.
func (s *sender) confirmSent(conn *wire.Conn) {
	var err error
	if conn != nil {
		err = s.ping(conn)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.fail(fault.Hint(fmt.Errorf("messages were sent but may not have arrived: %w", err), "use -ACK all to learn why"))
	}
	s.unconfirmed, s.confirm = false, false
	s.settled.Raise()
}

// hangUp fails the requests in flight. The producer's lock is held.
func (s *sender) hangUp() {
	if s.conn != nil && s.inFlight > 0 {
		s.conn.Close()
	}
}
