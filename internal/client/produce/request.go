package produce

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/client/wire"
)

// produceRequest is one produce request, from when its batches are picked until its response.
type produceRequest struct {
	batches []*producerBatch
	body    *kmsg.ProduceRequest
	size    int
	scratch []*buffer.Buffer // of compressed batches
	sealed  sync.WaitGroup
	conn    *wire.Conn
	call    wire.Call
	err     error // of sealing or sending
}

func (s *sender) build(r *produceRequest) error {
	body := kmsg.NewPtrProduceRequest()
	// The broker should give up before we do, so that we hear why.
	body.Acks, body.TimeoutMillis = s.config.Acks, int32(s.cluster.Config().RequestTimeout.Milliseconds()*9/10)
	if s.transactional() {
		body.TransactionID = &s.config.TransactionalID
	}
	slices.SortFunc(r.batches, func(a, b *producerBatch) int { return a.part.id.Compare(b.part.id) })
	size := 512
	for i, b := range r.batches {
		var scratch *buffer.Buffer
		if b.codec != batch.None {
			scratch = buffer.Get(b.Size())
			r.scratch = append(r.scratch, scratch)
		}
		records, err := b.Seal(b.producer, b.codec, scratch)
		if err != nil {
			return err
		}
		id := b.part.id
		if i == 0 || r.batches[i-1].part.id.Topic != id.Topic {
			body.Topics = append(body.Topics, kmsg.ProduceRequestTopic{Topic: id.Topic})
			size += len(id.Topic)
		}
		topic := &body.Topics[len(body.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: id.Index, Records: records})
		size += 16
		if len(records) < wire.InPlaceSize {
			size += len(records)
		}
	}
	r.body, r.size = body, size
	return nil
}

func (s *sender) writeRequests() {
	defer close(s.awaitingReply)
	for r := range s.awaitingWrite {
		r.sealed.Wait()
		if r.err == nil {
			r.call, r.err = r.conn.Send(s.life, r.body, r.size)
		}
		for _, scratch := range r.scratch {
			scratch.Release()
		}
		s.awaitingReply <- r
	}
}

func (s *sender) readReplies() {
	for r := range s.awaitingReply {
		var response *kmsg.ProduceResponse
		if r.err == nil && s.config.Acks != 0 {
			var reply kmsg.Response
			var memory *buffer.Buffer
			if reply, memory, r.err = r.conn.Receive(s.life, r.call, 0); r.err == nil {
				response = reply.(*kmsg.ProduceResponse)
				memory.Release() // this reply's strings are copies
			}
		}
		s.mu.Lock()
		s.inFlight--
		s.handleResponse(r, response)
		if response != nil && response.ThrottleMillis > 0 {
			s.throttle(time.Duration(response.ThrottleMillis) * time.Millisecond)
		}
		s.wakeSenders()
		s.mu.Unlock()
	}
}
