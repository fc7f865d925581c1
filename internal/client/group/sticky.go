package group

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
)

// cooperativeSticky is the name of Java's CooperativeStickyAssignor (KIP-429). Members need to
// agree only on the subscription's form and on withholding, so the balancing is our own.
const cooperativeSticky = "cooperative-sticky"

// noteOwned reads what a subscription says that its member owns, and since which generation.
func (s *subscriber) noteOwned(subscription kmsg.ConsumerMemberMetadata) {
	for _, topic := range subscription.OwnedPartitions {
		for _, index := range topic.Partitions {
			s.owned = append(s.owned, cluster.Partition{Topic: topic.Topic, Index: index})
		}
	}
	switch {
	case subscription.Version >= 2 && subscription.Generation >= 0: // KIP-792
		s.generation = subscription.Generation
	case len(subscription.UserData) == 4:
		s.generation = int32(binary.BigEndian.Uint32(subscription.UserData))
	default:
		s.generation = -1
	}
}

// assignSticky balances the partitions and leaves as many as it can with their
// owners. One that must move goes to nobody, until its owner has joined without it.
func assignSticky(members []*subscriber, counts map[string]int) {
	sortMembers(members)
	owners := findOwners(members)
	b := balance{members: members, takers: map[string][]*subscriber{}, held: map[*subscriber]map[string][]int32{}, load: map[*subscriber]int{}, owners: owners}
	for _, m := range members {
		b.held[m] = map[string][]int32{}
		for _, topic := range slices.Compact(slices.Sorted(slices.Values(m.topics))) {
			b.takers[topic] = append(b.takers[topic], m)
		}
	}
	// Topics with the fewest takers are placed first, while those still have room.
	b.topics = slices.SortedFunc(maps.Keys(b.takers), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(b.takers[x]), len(b.takers[y])), cmp.Compare(x, y))
	})
	var free []cluster.Partition
	for _, topic := range b.topics {
		for index := range counts[topic] {
			p := cluster.Partition{Topic: topic, Index: int32(index)}
			if owner := owners[p]; slices.Contains(b.takers[topic], owner) {
				b.give(owner, p)
			} else {
				free = append(free, p)
			}
		}
	}
	for _, p := range free {
		b.give(b.lightest(p.Topic), p)
	}
	for b.moveOne() {
	}
	for m, topics := range b.held {
		for topic, indexes := range topics {
			for _, index := range indexes {
				p := cluster.Partition{Topic: topic, Index: index}
				if owner, owned := owners[p]; !owned || owner == m {
					m.partitions = append(m.partitions, p)
				}
			}
		}
		slices.SortFunc(m.partitions, cluster.Partition.Compare)
	}
}

// findOwners settles the members' claims as Java does: the highest generation
// wins, and a partition that two claim in that one has the owner nil.
func findOwners(members []*subscriber) map[cluster.Partition]*subscriber {
	owners, generations := map[cluster.Partition]*subscriber{}, map[cluster.Partition]int32{}
	for _, m := range members {
		for _, p := range m.owned {
			switch highest, claimed := generations[p]; {
			case !claimed || m.generation > highest:
				owners[p], generations[p] = m, m.generation
			case m.generation == highest && owners[p] != m:
				owners[p] = nil
			}
		}
	}
	return owners
}

// balance is where the partitions are to end up.
type balance struct {
	members []*subscriber
	topics  []string
	takers  map[string][]*subscriber
	owners  map[cluster.Partition]*subscriber
	held    map[*subscriber]map[string][]int32 // those that the member owns come first
	load    map[*subscriber]int
}

func (b *balance) give(m *subscriber, p cluster.Partition) {
	b.held[m][p.Topic] = append(b.held[m][p.Topic], p.Index)
	b.load[m]++
}

func (b *balance) lightest(topic string) *subscriber {
	return slices.MinFunc(b.takers[topic], func(x, y *subscriber) int { return b.load[x] - b.load[y] })
}

// moveOne moves a partition from the heaviest member that has two more than another
// of its takers, and reports whether there was one. Each move lowers the sum of the loads' squares, so they end.
func (b *balance) moveOne() bool {
	heaviestFirst := slices.Clone(b.members)
	slices.SortStableFunc(heaviestFirst, func(x, y *subscriber) int { return b.load[y] - b.load[x] })
	for _, from := range heaviestFirst {
		var to *subscriber
		var moved cluster.Partition
		for _, topic := range b.topics {
			indexes := b.held[from][topic]
			if len(indexes) == 0 {
				continue
			}
			p, taker := cluster.Partition{Topic: topic, Index: indexes[len(indexes)-1]}, b.lightest(topic)
			if b.load[from]-b.load[taker] >= 2 && (to == nil || b.ratherMove(from, p, moved)) {
				to, moved = taker, p
			}
		}
		if to != nil {
			indexes := b.held[from][moved.Topic]
			b.held[from][moved.Topic] = indexes[:len(indexes)-1]
			b.load[from]--
			b.give(to, moved)
			return true
		}
	}
	return false
}

// ratherMove prefers a partition that the member does not own yet, and
// then one of the topic that it has most of, which spreads each topic too.
func (b *balance) ratherMove(from *subscriber, p, other cluster.Partition) bool {
	if owns := b.owners[p] == from; owns != (b.owners[other] == from) {
		return !owns
	}
	return len(b.held[from][p.Topic]) > len(b.held[from][other.Topic])
}
