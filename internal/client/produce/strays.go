package produce

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// strays says where batches and offsets went that were never answered, and so may yet arrive.
//
// From Kafka 3.7 on, a broker asks the coordinator about each, and refuses those of a transaction
// that has ended (KIP-890). An older one does not know of a new epoch until something is written with
// it. It stores a stray behind the abort's marker, and our next commit would make that count.
//
// So there a new epoch begins by aborting an empty transaction in those places. Its markers
// abort the strays that have arrived, and carry the epoch that shuts out the rest.
type strays struct {
	refused    bool // by the brokers themselves
	partitions map[*partition]bool
	groups     map[string]bool
}

// shutOutStrays follows the raising of the epoch. A place that is closed to us stays on
// the list and is tried before each later transaction, since the right to it may come back.
func (p *Producer) shutOutStrays(ctx context.Context) error {
	p.mu.Lock()
	who, needless := p.identity, p.strays.refused || !p.transactional()
	partitions, groups := slices.Collect(maps.Keys(p.strays.partitions)), slices.Collect(maps.Keys(p.strays.groups))
	p.mu.Unlock()
	if needless || who.open || len(partitions)+len(groups) == 0 {
		return nil
	}
	ids := make([]cluster.Partition, len(partitions))
	for i, part := range partitions {
		ids[i] = part.id
	}
	// One refused partition fails its whole request, so each topic gets its own.
	deniedTopics, deniedGroups := map[string]bool{}, map[string]bool{}
	for _, topic := range logpos.TopicNames(ids) {
		err := p.addExisting(ctx, who, slices.DeleteFunc(slices.Clone(ids), func(id cluster.Partition) bool { return id.Topic != topic }))
		if err != nil && !isDenied(err) {
			return err
		}
		deniedTopics[topic] = err != nil
	}
	for _, group := range groups {
		err := p.addGroup(ctx, who, group)
		if err != nil && !isDenied(err) {
			return err
		}
		deniedGroups[group] = err != nil
	}
	if _, err := p.end(ctx, false); err != nil {
		return err
	}
	p.mu.Lock()
	maps.DeleteFunc(p.strays.partitions, func(part *partition, _ bool) bool { return !deniedTopics[part.id.Topic] })
	maps.DeleteFunc(p.strays.groups, func(group string, _ bool) bool { return !deniedGroups[group] })
	p.mu.Unlock()
	if current := p.currentIdentity(); current.stale { // these requests can arrive late too
		return p.renew(ctx, current)
	}
	return nil
}

// addExisting adds partitions to the transaction, except for those that have been deleted.
func (p *Producer) addExisting(ctx context.Context, who identity, ids []cluster.Partition) error {
	for len(ids) > 0 {
		err := p.addPartitions(ctx, who, ids, p.cluster.NewAbsence().Check)
		gone, ok := errors.AsType[*cluster.GoneError](err)
		if !ok {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id cluster.Partition) bool { return slices.Contains(gone.Partitions, id) })
	}
	return nil
}

func isDenied(err error) bool {
	return wire.Is(err, kafka.TopicAuthorizationFailed, kafka.GroupAuthorizationFailed)
}
