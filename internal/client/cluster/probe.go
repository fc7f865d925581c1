package cluster

import (
	"context"

	"kafka-adapter/internal/client/wire"
)

// Locate asks once where topics are, and for the address of each broker.
// It creates no topic, and leaves what the Cluster has cached as it is.
func (c *Cluster) Locate(ctx context.Context, names []string) ([]Topic, map[int32]string, error) {
	names = append([]string{}, names...) // nil would ask for all topics
	reply, err := askAny(ctx, c, metadataOf(names, false))
	if err != nil {
		return nil, nil, err
	}
	addrs := make(map[int32]string, len(reply.Brokers))
	for _, broker := range reply.Brokers {
		addrs[broker.NodeID] = address(broker.Host, broker.Port)
	}
	return topicsOf(reply, names), addrs, nil
}

// LocateCoordinator asks once for a coordinator's address, and does not cache it.
func (c *Cluster) LocateCoordinator(ctx context.Context, who Coordinator) (string, error) {
	reply, err := askAny(ctx, c, who.find)
	if err != nil {
		return "", err
	}
	if err := wire.Code(reply.ErrorCode); err != nil {
		return "", err
	}
	return address(reply.Host, reply.Port), nil
}

// Ping reports whether the broker at addr answers a small request.
func (c *Cluster) Ping(ctx context.Context, addr string) error {
	return askOne(ctx, c, addr, metadataOf([]string{}, false)).err
}
