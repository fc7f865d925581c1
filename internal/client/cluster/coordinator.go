package cluster

import (
	"context"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"

	"kafka-adapter/internal/client/wire"
)

// Coordinator names the broker that is in charge of a group or a transactional id.
type Coordinator struct {
	keyType kafka.CoordinatorKeyType
	key     string
}

// GroupCoordinator names the coordinator of a group.
func GroupCoordinator(group string) Coordinator {
	return Coordinator{keyType: kafka.CoordinatorKeyTypeConsumer, key: group}
}

// TransactionCoordinator names the coordinator of a transactional id.
func TransactionCoordinator(id string) Coordinator {
	return Coordinator{keyType: kafka.CoordinatorKeyTypeTransaction, key: id}
}

func (who Coordinator) String() string {
	if who.keyType == kafka.CoordinatorKeyTypeTransaction {
		return "transactional id " + who.key
	}
	return "group " + who.key
}

func (who Coordinator) find(ctx context.Context, conn *wire.Conn) (*findcoordinator.Response, error) {
	return wire.Ask[*findcoordinator.Response](ctx, conn, &findcoordinator.Request{Key: who.key, KeyType: int8(who.keyType)})
}

// Coordinate runs ask on the coordinator, following it when it moves.
func (c *Cluster) Coordinate(ctx context.Context, who Coordinator, ask wire.Request) error {
	return c.Retry(ctx, func(ctx context.Context) error { return c.CoordinateOnce(ctx, who, ask) })
}

// CoordinateOnce is one attempt of Coordinate.
func (c *Cluster) CoordinateOnce(ctx context.Context, who Coordinator, ask wire.Request) error {
	conn, err := c.borrowCoordinator(ctx, who)
	if err == nil {
		err = c.use(ctx, conn, ask)
	}
	if wire.IsLink(err) || wire.Is(err, kafka.NotCoordinatorForGroup, kafka.GroupCoordinatorNotAvailable, kafka.RequestTimedOut) {
		c.mu.Lock()
		delete(c.coordinators, who)
		c.rotate()
		c.mu.Unlock()
	}
	return Explain(who.String(), err)
}

func (c *Cluster) borrowCoordinator(ctx context.Context, who Coordinator) (*wire.Conn, error) {
	c.mu.Lock()
	addr, known := c.coordinators[who]
	c.mu.Unlock()
	if !known {
		var err error
		if addr, err = c.LocateCoordinator(ctx, who); err != nil {
			return nil, err
		}
		c.mu.Lock()
		c.coordinators[who] = addr
		c.mu.Unlock()
	}
	return c.Borrow(ctx, addr)
}

// OnAnyBroker runs ask once, on a broker that has answered lately.
func (c *Cluster) OnAnyBroker(ctx context.Context, ask wire.Request) error {
	if _, err := c.ID(ctx); err != nil {
		return err
	}
	addrs, _ := c.candidates()
	conn, err := c.Borrow(ctx, addrs[0])
	if err == nil {
		err = c.use(ctx, conn, ask)
	}
	if wire.IsLink(err) {
		_, _ = c.describe(ctx, []string{}, false) // finds a live broker for the next attempt
	}
	return err
}
