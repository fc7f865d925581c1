package produce

import (
	"context"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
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

// shutOutStrays follows the raising of the epoch.
func (p *Producer) shutOutStrays(ctx context.Context) (err error) {
	p.mu.Lock()
	who, needless := p.identity, p.strays.refused || !p.transactional()
	partitions, groups := slices.Collect(maps.Keys(p.strays.partitions)), slices.Collect(maps.Keys(p.strays.groups))
	p.mu.Unlock()
	if needless || len(partitions)+len(groups) == 0 {
		return nil
	}
	if len(partitions) > 0 {
		err = p.addPartitions(ctx, who, partitions)
	}
	for i := 0; i < len(groups) && err == nil; i++ {
		err = p.addGroup(ctx, who, groups[i])
	}
	if err == nil {
		_, err = p.end(ctx, false)
	}
	// The next epoch tries again, unless a place is gone or closed to us, which would stop all others.
	if err == nil || wire.Is(err, kafka.UnknownTopicOrPartition, kafka.TopicAuthorizationFailed, kafka.GroupAuthorizationFailed) {
		p.mu.Lock()
		clear(p.strays.partitions)
		clear(p.strays.groups)
		p.mu.Unlock()
	}
	if current := p.currentIdentity(); err == nil && current.stale { // these requests can arrive late too
		return p.renew(ctx, current)
	}
	return err
}
