package fetch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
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

// loop fetches from one broker.
type loop struct {
	*Fetcher
	broker int32
	wake   cluster.Signal
	cancel context.CancelFunc
	conn   *wire.Conn
	size   int
	// abandon gives up the request on its way, if there is one. The fetcher's mu guards it.
	abandon context.CancelFunc
}

// cursorVersions remembers, for each partition in a request, the version of its cursor.
type cursorVersions map[cluster.Partition]cursorVersion

type cursorVersion struct {
	cursor  *cursor
	version uint64
}

// current reports whether a reply still counts for the cursor.
func (v cursorVersion) current() bool { return v.cursor != nil && v.cursor.version == v.version }

func (l *loop) run(ctx context.Context) {
	for ctx.Err() == nil {
		l.fetch(ctx)
	}
	if l.conn != nil {
		l.cluster.Return(l.conn)
	}
}

// fetch makes one request, or waits until there may be one to make.
func (l *loop) fetch(ctx context.Context) {
	wanted, abandon := context.WithCancel(ctx)
	defer abandon()
	request, versions := l.plan(abandon)
	if request == nil {
		l.wake.Wait(ctx, time.Hour)
		return
	}
	var err error
	if l.conn == nil {
		l.conn, err = l.cluster.BorrowBroker(ctx, l.broker)
	}
	if wanted.Err() != nil {
		return
	}
	if err != nil {
		l.accept(versions, nil, nil, err)
		return
	}
	response, memory, err := l.exchange(wanted, request)
	if ctx.Err() == nil && (err == nil || wanted.Err() == nil) {
		l.accept(versions, response, memory, err)
	}
}

// hurry has the next request made soon.
func (l *loop) hurry() {
	if l.abandon != nil {
		time.AfterFunc(longestHoldUp, l.abandon)
		l.abandon = nil
	}
}

// plan returns the next request, or nil if there is nothing to ask or no room for more.
func (l *loop) plan(abandon context.CancelFunc) (*kmsg.FetchRequest, cursorVersions) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.abandon = abandon
	if l.held >= l.config.ReadAhead {
		return nil, nil
	}
	var cursors []*cursor
	wait := l.config.MaxWait
	for _, c := range l.cursors {
		switch {
		case c.broker != l.broker:
		case c.paused:
			// A partition that is resumed must sit out the request on its way,
			// and the fresher the pause, the sooner that is likely.
			wait = min(wait, max(minFetchWait, time.Since(l.lastPause)/4))
		default:
			cursors = append(cursors, c)
		}
	}
	if len(cursors) == 0 {
		return nil, nil
	}
	// The broker fills a reply in the order asked, so those served longest ago go first.
	slices.SortFunc(cursors, func(a, b *cursor) int { return cmp.Or(cmp.Compare(a.lastServed, b.lastServed), a.id.Compare(b.id)) })
	return l.newRequest(cursors, wait)
}

func (l *loop) newRequest(cursors []*cursor, wait time.Duration) (*kmsg.FetchRequest, cursorVersions) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.Rack = int32(wait.Milliseconds()), l.config.MinBytes, l.config.Rack
	request.MaxBytes = min(l.config.MaxBytes, max(int32(l.size-replyMargin), l.config.MinBytes))
	request.SessionEpoch = -1 // a full fetch, without a fetch session (KIP-227)
	if l.config.Committed {
		request.IsolationLevel = 1
	}
	versions := make(cursorVersions, len(cursors))
	for _, c := range cursors {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != c.id.Topic || request.Topics[n-1].TopicID != c.topicID {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: c.id.Topic, TopicID: c.topicID})
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.CurrentLeaderEpoch, partition.FetchOffset = c.id.Index, c.leader.Epoch, c.next.Offset
		partition.PartitionMaxBytes = cmp.Or(l.config.PartitionMaxBytes, request.MaxBytes)
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, partition)
		versions[c.id] = cursorVersion{c, c.version}
		if c.avoidsFollowers() {
			request.Rack = "" // or the leader would send us back
		}
		if c.trouble != nil {
			request.MaxWaitMillis = 0 // learn at once that the trouble is over
		}
	}
	return request, versions
}

func (l *loop) exchange(ctx context.Context, request *kmsg.FetchRequest) (_ *kmsg.FetchResponse, memory *buffer.Buffer, err error) {
	var reply kmsg.Response
	call, err := l.conn.Send(ctx, addressed(request), 0)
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
	nameTopics(request, response)
	return response, memory, wire.Code(response.ErrorCode)
}

// accept queues what a reply holds for cursors that have not moved since the request.
func (l *loop) accept(versions cursorVersions, response *kmsg.FetchResponse, memory *buffer.Buffer, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		for _, v := range versions {
			if v.current() {
				l.handleError(v.cursor, err)
			}
		}
		return
	}
	// A throttled fetch is answered with no partitions at all (KIP-219).
	throttled := response.ThrottleMillis > 0 && len(response.Topics) == 0
	for _, v := range versions {
		if c := v.cursor; c.throttled != throttled {
			c.throttled = throttled
			l.changed.Raise()
		}
	}
	reply := &sharedReply{buffer: memory}
	for i := range response.Topics {
		topic := &response.Topics[i]
		for j := range topic.Partitions {
			id := cluster.Partition{Topic: topic.Topic, Index: topic.Partitions[j].Partition}
			if v := versions[id]; v.current() {
				l.acceptPartition(v.cursor, &topic.Partitions[j], reply)
			}
		}
	}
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

func (l *loop) acceptPartition(c *cursor, fetched *kmsg.FetchResponseTopicPartition, reply *sharedReply) {
	if err := cluster.PartitionError(c.id, fetched.ErrorCode); err != nil {
		l.handleError(c, err)
		return
	}
	end := fetched.HighWatermark
	if l.config.Committed && fetched.LastStableOffset >= 0 {
		end = fetched.LastStableOffset
	}
	if c.onFollower() {
		if !l.acceptFollower(c, end) {
			return
		}
		end = max(end, c.end) // a follower may be behind what the leader has told
	}
	if end >= 0 && end != c.end || c.trouble != nil {
		c.end, c.trouble = max(end, 0), nil
		l.changed.Raise()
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
	if c.trouble == nil {
		l.cluster.Trace().Warn("cannot fetch", "partition", c.id, "error", err)
	}
	// Only the leader's word counts: a follower may simply be behind.
	c.outOfRange = outOfRange && l.broker == c.leader.Leader
	if c.onFollower() {
		c.avoidFollowers()
	}
	c.trouble = err
	c.moveTo(cluster.NoLeader)
	l.cluster.Forget(c.id.Topic)
	l.reroute.Raise()
	l.changed.Raise()
}

func (c *cursor) moveTo(broker int32) {
	c.broker = broker
	c.version++
}
