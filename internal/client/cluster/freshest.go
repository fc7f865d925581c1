package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
)

// ConfirmLeader asks every broker who leads a partition, and keeps the answer
// with the highest epoch. A broker that was frozen or cut off may still claim
// to lead, with a log that ends before a position read from its successor.
// Believing that one would send a consumer back to the beginning.
//
// It fails for now if no answer reaches the epoch that was seen while some
// broker is silent. If all agree, the topic must have been created anew.
func (c *Cluster) ConfirmLeader(ctx context.Context, p Partition, seen int32) error {
	c.mu.Lock()
	answers := make([]answer[*kmsg.MetadataResponse], 0, len(c.brokers))
	for _, addr := range c.brokers {
		answers = append(answers, answer[*kmsg.MetadataResponse]{addr: addr})
	}
	c.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout/2)
	defer cancel()
	var asking sync.WaitGroup
	for i := range answers {
		asking.Go(func() { answers[i] = askOne(ctx, c, answers[i].addr, metadataOf([]string{p.Topic}, false)) })
	}
	asking.Wait()

	newest, silent := int32(NoEpoch), false
	for _, got := range answers {
		reply := got.reply
		if got.err != nil || len(reply.Topics) != 1 {
			silent = true
			continue
		}
		if partitions := newTopic(reply.Topics[0]).Partitions; int(p.Index) < len(partitions) && partitions[p.Index].Epoch > newest {
			newest = partitions[p.Index].Epoch
			c.learn(reply)
			c.mu.Lock()
			c.responsive = got.addr
			c.mu.Unlock()
		}
	}
	if silent && newest < seen {
		return fmt.Errorf("partition %s: the brokers that answer are behind: %w", p, wire.Code(int16(kafka.UnknownLeaderEpoch)))
	}
	return nil
}
