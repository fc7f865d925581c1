package group

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"kafka-adapter/internal/client/cluster"
)

// round has every member join with what it was last given, and checks that nobody gets what another owns.
func round(t *rapid.T, members []*subscriber, counts map[string]int) (moved int) {
	owners := map[cluster.Partition]*subscriber{}
	for _, m := range members {
		m.owned, m.partitions = m.partitions, nil
		for _, p := range m.owned {
			owners[p] = m
		}
	}
	assignSticky(members, counts)
	moved = len(owners)
	for _, m := range members {
		for _, p := range m.partitions {
			switch owner := owners[p]; {
			case owner == m:
				moved--
			case owner != nil:
				t.Fatalf("%s is given to %s while %s has it", p, m.memberID, owner.memberID)
			}
			if !slices.Contains(m.topics, p.Topic) || int(p.Index) >= counts[p.Topic] {
				t.Fatalf("%s cannot read %s", m.memberID, p)
			}
		}
	}
	return moved
}

func checkWholeAndBalanced(t *rapid.T, members []*subscriber, counts map[string]int) {
	given := map[cluster.Partition]int{}
	for _, m := range members {
		for _, p := range m.partitions {
			given[p]++
			for _, other := range members {
				if slices.Contains(other.topics, p.Topic) && len(m.partitions) > len(other.partitions)+1 {
					t.Fatalf("%s has %v, and %s only %v", m.memberID, m.partitions, other.memberID, other.partitions)
				}
			}
		}
	}
	for _, m := range members {
		for _, topic := range m.topics {
			for index := range counts[topic] {
				if p := (cluster.Partition{Topic: topic, Index: int32(index)}); given[p] != 1 {
					t.Fatalf("%s has %d owners", p, given[p])
				}
			}
		}
	}
}

// fewestMoves is how many partitions members with equal topics must give up to be balanced.
func fewestMoves(members []*subscriber, total int) (moves int) {
	each, longer := total/len(members), total%len(members)
	for _, m := range members {
		if surplus := len(m.partitions) - each; surplus > 0 {
			moves += surplus
			if longer > 0 {
				moves, longer = moves-1, longer-1
			}
		}
	}
	return moves
}

func TestStickyAssignmentsSettleBalancedAndNeverHaveTwoOwners(t *testing.T) {
	names := []string{"a", "b", "c"}
	rapid.Check(t, func(t *rapid.T) {
		alike := rapid.Bool().Draw(t, "equal topics")
		var members []*subscriber
		counts := map[string]int{}
		for step := range rapid.IntRange(1, 12).Draw(t, "steps") {
			members = slices.DeleteFunc(members, func(*subscriber) bool { return rapid.IntRange(0, 5).Draw(t, "leaves") == 5 })
			for i := range rapid.IntRange(1-min(len(members), 1), 2).Draw(t, "newcomers") {
				m := &subscriber{memberID: fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "id"), step, i), topics: names}
				if !alike {
					m.topics = rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "topics")
				}
				members = append(members, m)
			}
			counts[rapid.SampledFrom(names).Draw(t, "grown topic")] += rapid.IntRange(0, 9).Draw(t, "added partitions")

			fewest := fewestMoves(members, counts["a"]+counts["b"]+counts["c"])
			moved := round(t, members, counts)
			if alike && moved != fewest {
				t.Fatalf("%d partitions move where %d would do", moved, fewest)
			}
			for rounds := 1; moved > 0; rounds++ {
				if moved = round(t, members, counts); moved > 0 && (alike || rounds > 3) {
					t.Fatalf("partitions still move in round %d", rounds+1)
				}
			}
			checkWholeAndBalanced(t, members, counts)
			if round(t, members, counts) > 0 {
				t.Fatal("partitions move although nothing has changed")
			}
		}
	})
}

func TestOfTwoClaimsToAPartitionTheLaterGenerationWins(t *testing.T) {
	inField := func(generation int32) kmsg.ConsumerMemberMetadata {
		return kmsg.ConsumerMemberMetadata{Version: 3, Generation: generation}
	}
	inUserData := func(generation uint32) kmsg.ConsumerMemberMetadata {
		return kmsg.ConsumerMemberMetadata{Version: 1, UserData: binary.BigEndian.AppendUint32(nil, generation)}
	}
	for _, test := range []struct {
		a, b kmsg.ConsumerMemberMetadata
		want string
	}{
		{inField(4), inField(5), "[] [t:0]"},
		{inField(4), inUserData(5), "[] [t:0]"},
		{inField(5), inUserData(4), "[t:0] []"},
		{kmsg.ConsumerMemberMetadata{Version: 1}, inField(1), "[] [t:0]"},
		{inField(5), inField(5), "[] []"},
	} {
		members := []*subscriber{{memberID: "a", topics: []string{"t"}}, {memberID: "b", topics: []string{"t"}}}
		for i, sent := range []kmsg.ConsumerMemberMetadata{test.a, test.b} {
			sent.OwnedPartitions = []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: "t", Partitions: []int32{0}}}
			var read kmsg.ConsumerMemberMetadata
			if err := read.ReadFrom(sent.AppendTo(nil)); err != nil {
				t.Fatal(err)
			}
			members[i].noteOwned(read)
		}
		assignSticky(members, map[string]int{"t": 1})
		if got := fmt.Sprint(members[0].partitions, members[1].partitions); got != test.want {
			t.Errorf("%+v against %+v: got %s, want %s", test.a, test.b, got, test.want)
		}
	}
}
