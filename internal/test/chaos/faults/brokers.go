package faults

import (
	"context"
	"fmt"
	"time"

	"kafka-adapter/internal/test/kafkatest/apache"
)

// BrokerLane is the Lane of the brokers' faults.
const BrokerLane = "brokers"

// Brokers is the cluster, as a victim.
type Brokers struct {
	Nodes []*apache.Node
	// AwaitInSync returns when another broker may fail without taking acknowledged messages along.
	AwaitInSync func(context.Context) error
	// Restarting is called while a node still has the log of its last life.
	Restarting func(id int)
}

type brokerFault struct {
	kind   string
	strike func(*apache.Node) error
}

var brokerFaults = []brokerFault{
	{"kill broker", killBroker},
	{"kill broker", killBroker},
	{"pause broker", (*apache.Node).Pause},
	{"pause broker", (*apache.Node).Pause},
	{"stop broker", (*apache.Node).Stop},
}

func killBroker(node *apache.Node) error {
	node.Kill()
	return nil
}

// RunBrokers fails one broker at a time until ctx ends, and leaves all of them running.
func (s *Schedule) RunBrokers(ctx context.Context, b Brokers) error {
	random := s.random(BrokerLane)
	next := deck(random, brokerFaults)
	for sleep(ctx, between(random, 4*time.Second, 12*time.Second)) {
		// Most outlast the broker's session of 4 s, so that it loses its partitions.
		fault, id, length := next(), random.IntN(len(b.Nodes)), between(random, 3*time.Second, 8*time.Second)
		err := b.AwaitInSync(ctx)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		s.note(Fault{Lane: BrokerLane, Kind: fault.kind}, fmt.Sprint("broker-", id))
		if err := fault.strike(b.Nodes[id]); err != nil {
			return err
		}
		sleep(ctx, length)
		if err := b.revive(id); err != nil {
			return err
		}
	}
	return nil
}

func (b Brokers) revive(id int) error {
	if b.Nodes[id].Running() {
		return b.Nodes[id].Resume()
	}
	b.Restarting(id)
	return b.Nodes[id].Restart()
}
