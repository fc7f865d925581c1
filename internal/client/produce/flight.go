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

// flight is one produce request.
type flight struct {
	batches []*pending
	request *kmsg.ProduceRequest
	size    int
	scratch []*buffer.Buffer // of compressed batches
	sealed  sync.WaitGroup
	conn    *wire.Conn
	call    wire.Call
	err     error // of sealing or sending
}

func (s *sender) build(f *flight) error {
	request := kmsg.NewPtrProduceRequest()
	// The broker should give up before we do, so that we hear why.
	request.Acks, request.TimeoutMillis = s.config.Acks, int32(s.cluster.Config().RequestTimeout.Milliseconds()*9/10)
	if s.transactional() {
		request.TransactionID = &s.config.TransactionalID
	}
	slices.SortFunc(f.batches, func(a, b *pending) int { return a.part.id.Compare(b.part.id) })
	size := 512
	for i, b := range f.batches {
		var scratch *buffer.Buffer
		if s.config.Codec != batch.None {
			scratch = buffer.Get(b.Size())
			f.scratch = append(f.scratch, scratch)
		}
		records, err := b.Seal(b.producer, s.config.Codec, scratch)
		if err != nil {
			return err
		}
		id := b.part.id
		if i == 0 || f.batches[i-1].part.id.Topic != id.Topic {
			request.Topics = append(request.Topics, kmsg.ProduceRequestTopic{Topic: id.Topic})
			size += len(id.Topic)
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: id.Index, Records: records})
		size += len(records) + 16
	}
	f.request, f.size = request, size
	return nil
}

func (s *sender) writeRequests() {
	defer close(s.flights)
	for f := range s.sealing {
		if f.sealed.Wait(); f.err == nil {
			f.call, f.err = f.conn.Send(s.life, f.request, f.size)
		}
		for _, scratch := range f.scratch {
			scratch.Release()
		}
		s.flights <- f
	}
}

func (s *sender) readReplies() {
	for f := range s.flights {
		var response *kmsg.ProduceResponse
		if f.err == nil && s.config.Acks != 0 {
			var reply kmsg.Response
			var memory *buffer.Buffer
			if reply, memory, f.err = f.conn.Receive(s.life, f.call, 0); f.err == nil {
				response = reply.(*kmsg.ProduceResponse)
				memory.Release() // this reply's strings are copies
			}
		}
		s.mu.Lock()
		s.flying--
		s.land(f, response)
		if response != nil && response.ThrottleMillis > 0 {
			s.throttle(time.Duration(response.ThrottleMillis) * time.Millisecond)
		}
		s.wakeSenders()
		s.mu.Unlock()
	}
}
