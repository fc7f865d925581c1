package fetch

import (
	"cmp"
	"context"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/wait"
)

// Fetches start small, so that a GET of one message is quick, and grow while
// they come back full. The margin keeps a reply within its buffer's size class.
const (
	firstFetchSize = 256 << 10
	replyMargin    = 64 << 10
	minFetchWait   = 5 * time.Millisecond
)

// longestHoldUp is how long a partition that is added waits for a request that lacks it.
// Only closing the connection ends a long poll, so a reply that is about to come is awaited.
const longestHoldUp = 100 * time.Millisecond

// closeGrace bounds the closing of a session. A broker evicts one that is left when it needs the slot.
const closeGrace = 100 * time.Millisecond

// loop fetches from one broker.
type loop struct {
	*Fetcher
	broker  int32
	wake    wait.Signal
	cancel  context.CancelFunc
	conn    *wire.Conn
	size    int
	session session
	active  []*cursor // kept only to be used again
	// idle is the last request, if neither it nor its reply named a partition. Until the loop is
	// woken it is sent again, with no look at the cursors, so idling costs the same for any number of them.
	idle *kmsg.FetchRequest
	// abandon gives up the request on its way, if there is one. The fetcher's mu guards it.
	abandon context.CancelFunc
}

func (f *Fetcher) newLoop(broker int32, cancel context.CancelFunc) *loop {
	return &loop{
		Fetcher: f, broker: broker, wake: wait.NewSignal(), cancel: cancel, size: firstFetchSize,
		session: session{entries: map[cluster.Partition]*entry{}, names: map[cluster.TopicID]string{}},
	}
}

func (l *loop) run(ctx context.Context) {
	for ctx.Err() == nil {
		l.fetch(ctx)
	}
	l.closeSession(ctx)
	if l.conn != nil {
		l.cluster.Return(l.conn)
	}
}

// fetch makes one request, or waits until there may be one to make.
func (l *loop) fetch(ctx context.Context) {
	wanted, abandon := context.WithCancel(ctx)
	defer abandon()
	request, repeated := l.plan(abandon)
	if request == nil {
		l.wake.Wait(ctx, time.Hour)
		return
	}
	err := l.connect(ctx)
	if wanted.Err() != nil {
		return
	}
	if err != nil {
		l.failRequest(err)
		return
	}
	response, memory, err := l.exchange(wanted, request)
	switch {
	case err != nil:
		if wanted.Err() == nil {
			l.failRequest(err)
		}
	case response.ErrorCode != 0:
		memory.Release()
		err := wire.Code(response.ErrorCode)
		if l.session.refused(request, response.ErrorCode) {
			l.cluster.Trace().Info("the fetch session has ended", "broker", l.broker, "error", err)
		} else {
			l.failRequest(err)
		}
	case repeated && noNews(request, response):
		memory.Release()
		l.session.advance(request, response, true)
		l.idle = request
	default:
		l.accept(request, response, memory)
		// A shortened wait grows again, and a follower is judged by the clock.
		if noNews(request, response) && request.MaxWaitMillis == int32(l.config.MaxWait.Milliseconds()) && l.config.Rack == "" {
			l.idle = request
		}
	}
}

// hurry has the next request made soon.
func (l *loop) hurry() {
	if l.abandon != nil {
		time.AfterFunc(longestHoldUp, l.abandon)
		l.abandon = nil
	}
}

func (l *loop) closeSession(ctx context.Context) {
	if l.session.id == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	if l.connect(ctx) != nil {
		return
	}
	if _, memory, err := l.exchange(ctx, l.session.closing()); err == nil {
		memory.Release()
	}
}

// plan returns the next request, or nil if there is nothing to ask or no room for more.
func (l *loop) plan(abandon context.CancelFunc) (request *kmsg.FetchRequest, repeated bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.abandon = abandon
	request, l.idle = l.idle, nil
	select {
	case <-l.wake:
		request = nil
	default:
	}
	switch {
	case l.held >= l.config.ReadAhead:
		return nil, false
	case request != nil:
		l.session.repeat(request)
		return request, true
	}
	return l.newRequest(), false
}

func (l *loop) newRequest() *kmsg.FetchRequest {
	l.active = l.active[:0]
	wait, rack := l.config.MaxWait, l.config.Rack
	for _, c := range l.cursors {
		switch {
		case c.broker != l.broker:
		case c.paused:
			// A partition that is resumed must sit out the request on its way,
			// and the fresher the pause, the sooner that is likely.
			wait = min(wait, max(minFetchWait, time.Since(l.lastPause)/4))
		default:
			l.active = append(l.active, c)
			if rack != "" && c.avoidsFollowers() {
				rack = "" // or the leader would send us back
			}
			if l.troubled[c] != nil {
				wait = 0 // learn at once that the trouble is over
			}
		}
	}
	if len(l.active) == 0 {
		return nil
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.Rack = int32(wait.Milliseconds()), l.config.MinBytes, rack
	request.MaxBytes = min(l.config.MaxBytes, max(int32(l.size-replyMargin), l.config.MinBytes))
	if l.config.Committed {
		request.IsolationLevel = 1
	}
	l.session.fill(request, l.active, cmp.Or(l.config.PartitionMaxBytes, request.MaxBytes))
	return request
}

func (l *loop) connect(ctx context.Context) (err error) {
	if l.conn == nil {
		l.conn, err = l.cluster.BorrowBroker(ctx, l.broker)
	}
	return err
}

func (l *loop) exchange(ctx context.Context, request *kmsg.FetchRequest) (_ *kmsg.FetchResponse, memory *buffer.Buffer, err error) {
	var reply kmsg.Response
	call, err := l.conn.Send(ctx, l.session.addressed(request), 0)
	if err == nil {
		reply, memory, err = l.conn.Receive(ctx, call, l.config.MaxWait)
	}
	switch {
	case ctx.Err() != nil: // which closes the connection, perhaps only after a whole reply
		l.conn.Close()
		l.conn = nil
	case err != nil:
		l.cluster.Discard(l.conn)
		l.conn = nil
	}
	if err != nil {
		return nil, nil, err
	}
	response := reply.(*kmsg.FetchResponse)
	l.session.nameTopics(response)
	return response, memory, nil
}

// failRequest is handleError for every partition that the last request was for.
func (l *loop) failRequest(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.session.entries {
		if e.current() {
			l.handleError(e.cursor, err)
		}
	}
}

// accept queues what a reply holds for cursors that have not moved since the request.
func (l *loop) accept(request *kmsg.FetchRequest, response *kmsg.FetchResponse, memory *buffer.Buffer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.session
	// A throttled fetch is answered with no partitions at all (KIP-219).
	throttled := response.ThrottleMillis > 0 && len(response.Topics) == 0
	inOrder := !throttled
	reply := &sharedReply{buffer: memory}
	for i := range response.Topics {
		topic := &response.Topics[i]
		for j := range topic.Partitions {
			fetched := &topic.Partitions[j]
			e := s.entries[cluster.Partition{Topic: topic.Topic, Index: fetched.Partition}]
			if e == nil || fetched.ErrorCode != 0 {
				inOrder = false
			}
			if e != nil {
				l.acceptPartition(e, fetched, reply)
			}
		}
	}
	s.advance(request, response, inOrder)
	for _, e := range s.entries {
		if c := e.cursor; c.throttled != throttled {
			c.throttled = throttled
			l.changed.Raise()
		}
		// A partition that is left out of a session's reply is as it was.
		if omitted := e.answered != 0 && e.answered != s.round; omitted && !throttled && s.id != 0 && e.current() {
			l.acceptEnd(e.cursor, e.end)
		}
	}
	s.crowded = reply.chunks > 0 && len(memory.Bytes) > int(request.MaxBytes/2)
	if len(memory.Bytes) > l.size/2 {
		l.size = min(4*l.size, l.largestFetch())
	}
	if reply.chunks == 0 {
		memory.Release()
		return
	}
	l.held += cap(memory.Bytes)
}

// largestFetch is a power of two that lets every loop fetch while its last reply is read.
func (l *loop) largestFetch() int {
	size := firstFetchSize
	for size < 16<<20 && 4*size*max(len(l.loops), 1) <= l.config.ReadAhead {
		size *= 2
	}
	return size
}

// acceptEnd notes where the broker says that a partition ends. It returns false if that sends the cursor to another broker.
func (l *loop) acceptEnd(c *cursor, end int64) bool {
	if c.onFollower() {
		if !l.acceptFollower(c, end) {
			return false
		}
		end = max(end, c.end) // a follower may be behind what the leader has told
	}
	if end >= 0 && end != c.end || l.troubled[c] != nil {
		c.end = max(end, 0)
		delete(l.troubled, c)
		l.changed.Raise()
	}
	return true
}

func (l *loop) acceptPartition(e *entry, fetched *kmsg.FetchResponseTopicPartition, reply *sharedReply) {
	e.end, e.answered = fetched.HighWatermark, l.session.round
	if l.config.Committed && fetched.LastStableOffset >= 0 {
		e.end = fetched.LastStableOffset
	}
	if !e.current() {
		return
	}
	c := e.cursor
	if err := cluster.PartitionError(c.id, fetched.ErrorCode); err != nil {
		l.handleError(c, err)
		return
	}
	if !l.acceptEnd(c, e.end) {
		return
	}
	if replica := fetched.PreferredReadReplica; replica >= 0 && replica != l.broker && l.config.Rack != "" {
		c.follow(replica)
		l.reroute.Raise()
		return
	}
	span, err := batch.Scan(fetched.RecordBatches)
	if err != nil {
		l.fail(unreadable(c.id, err))
		return
	}
	if span.Size == 0 || span.NextOffset <= c.next.Offset {
		return
	}
	var aborted []batch.Aborted
	for _, txn := range fetched.AbortedTransactions {
		if l.config.Committed {
			aborted = append(aborted, batch.Aborted{ProducerID: txn.ProducerID, FirstOffset: txn.FirstOffset})
		}
	}
	reader := batch.NewReader(fetched.RecordBatches[:span.Size], c.next.Offset, c.next.Epoch, aborted)
	l.queue = append(l.queue, &Chunk{Partition: c.id, fetcher: l.Fetcher, reply: reply, reader: reader, size: span.Size})
	reply.chunks++
	l.turn++
	c.next, c.lastServed = cluster.Position{Offset: span.NextOffset, Epoch: span.Epoch}, l.turn
	l.changed.Raise()
}

// handleError has the router look up the partition's leader again, or ends the fetcher if no retry can help.
func (l *loop) handleError(c *cursor, err error) {
	outOfRange := wire.Is(err, kafka.OffsetOutOfRange)
	if !outOfRange && !wire.Retriable(err) {
		l.fail(err)
		return
	}
	if l.troubled[c] == nil {
		l.cluster.Trace().Warn("cannot fetch", "partition", c.id, "error", err)
	}
	// Only the leader's word counts: a follower may simply be behind.
	c.outOfRange = outOfRange && l.broker == c.leader.Leader
	if c.onFollower() {
		c.avoidFollowers()
	}
	l.troubled[c] = err
	c.moveTo(cluster.NoLeader)
	l.cluster.Forget(c.id.Topic)
	l.reroute.Raise()
	l.changed.Raise()
}

func (c *cursor) moveTo(broker int32) {
	c.broker = broker
	c.version++
}
