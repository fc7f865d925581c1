package replay

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// journal is an error topic's marks, open for a Sender to write.
type journal struct {
	topic    string // the error topic
	register register.Register
	reader   *register.Reader
	direct   *write.Target // writes marks outside any transaction
	marks    marks
	// pending holds the messages of the next commit, each with the state that it has until then.
	pending marks
	// start is the value of this sender's first record. started says that it has been read, and deposed that a later sender's has.
	start            []byte
	started, deposed bool
}

// open reads all that earlier senders have committed.
func (j *journal) open(ctx context.Context) (err error) {
	if err := j.register.Create(ctx); err != nil {
		return err
	}
	if err := j.register.CheckCompacted(ctx); err != nil {
		return err
	}
	// The reading ends at a record of our own, which lies after any transaction that is still open.
	j.start = []byte(rand.Text())
	if err := j.write(ctx, []register.Record{{Key: []byte(startKey), Value: j.start}}); err != nil {
		return err
	}
	j.reader, err = j.register.Open(ctx)
	for !j.started && err == nil {
		err = j.reader.Next(ctx, j.apply)
	}
	if err != nil {
		return err
	}
	return j.tidy(ctx)
}

// tidy copies the marks of version 1 before they expire, and deletes the marks of messages that the error topic has dropped.
func (j *journal) tidy(ctx context.Context) error {
	older, err := loadNotes(ctx, j.register.Cluster, j.topic)
	if err != nil {
		return err
	}
	records := j.marks.adopt(older)
	starts, err := j.starts(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(j.marks, func(id messageID, _ State) bool {
		gone := id.offset < starts[cluster.Partition{Topic: j.topic, Index: id.partition}].Offset
		if gone {
			records = append(records, id.mark(Waiting))
		}
		return gone
	})
	return j.write(ctx, records)
}

// starts returns the oldest offset that each partition of the error topic still has.
func (j *journal) starts(ctx context.Context) (cluster.Offsets, error) {
	count, err := countPartitions(ctx, j.register.Cluster, j.topic)
	if count == 0 {
		return nil, err
	}
	partitions := make([]cluster.Partition, count)
	for i := range partitions {
		partitions[i] = cluster.Partition{Topic: j.topic, Index: int32(i)}
	}
	return j.register.Cluster.ListOffsets(ctx, partitions, cluster.Earliest, false)
}

func (j *journal) close() {
	if j.reader != nil {
		j.reader.Close()
	}
}

func (j *journal) write(ctx context.Context, records []register.Record) error {
	messages := make([]header.Message, len(records))
	for i, record := range records {
		messages[i] = header.Message{Topic: j.register.Topic, Key: record.Key, Value: record.Value}
	}
	return j.direct.Send(ctx, messages)
}

// records returns a mark for each pending message, given the state that it had before.
func (j *journal) records(next func(before State) State) (records []register.Record) {
	for _, id := range slices.SortedFunc(maps.Keys(j.pending), messageID.compare) {
		records = append(records, id.mark(next(j.pending[id])))
	}
	return records
}

// noteStart looks for this sender's first record, and for that of a later one.
func (j *journal) noteStart(m *header.Message) {
	if string(m.Key) == startKey {
		j.deposed = j.started
		j.started = j.started || bytes.Equal(m.Value, j.start)
	}
}

// checkLatest fails if another sender has started since this one. Call it when the pending messages' marks are written, and before
// the messages can be seen: a sender that starts later still will read those marks, or wait for their transaction.
func (j *journal) checkLatest(ctx context.Context) error {
	err := j.reader.Peek(ctx, func(m *header.Message) error {
		j.noteStart(m)
		return nil
	})
	if err == nil && j.deposed {
		return fault.Mark(fault.NeedsPerson, fault.Hint(fault.New(fault.TargetDown, "another replay of %s has started meanwhile", j.topic), "ask again when it has ended"))
	}
	return unmarkable(j.topic, err)
}

// catchUp reads the marks that have committed, and fails if the pending messages are no longer this sender's to send.
func (j *journal) catchUp(ctx context.Context) error {
	if err := j.reader.CatchUp(ctx, j.apply); err != nil {
		return unmarkable(j.topic, err)
	}
	for id, before := range j.pending {
		if j.marks.state(id) != before {
			return fault.Hint(fault.New(fault.TargetDown, "another replay of %s has just sent some of these messages", j.topic), "ask again for the rest")
		}
	}
	if len(j.pending) == 0 {
		return nil
	}
	return j.checkLatest(ctx)
}

func (j *journal) apply(m *header.Message) error {
	j.noteStart(m)
	return j.marks.apply(m)
}

// countPartitions returns 0 for a topic that does not exist, and never creates one.
func countPartitions(ctx context.Context, c *cluster.Cluster, topic string) (int, error) {
	topics, err := c.Topics(ctx, topic)
	if err != nil || len(topics) == 0 || topics[0].Missing() {
		return 0, err
	}
	return len(topics[0].Partitions), topics[0].Err
}
