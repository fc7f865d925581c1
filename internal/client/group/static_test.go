package group

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/client/cluster"
)

// A fresh assignment must never count as outdated, or a plain restart would rebalance.
func TestAnAssignmentIsOutdatedOnlyOnceSomethingHasChanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b", "c"}
		members, counts := make([]*subscriber, rapid.IntRange(1, 5).Draw(t, "members")), map[string]int{}
		for i := range members {
			members[i] = &subscriber{memberID: fmt.Sprint(i), topics: rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "topics")}
			for _, topic := range members[i].topics {
				counts[topic] = rapid.IntRange(0, 7).Draw(t, "partitions")
			}
		}
		sticky := rapid.Bool().Draw(t, "sticky")
		if sticky {
			assignSticky(members, counts)
		} else {
			assign(rapid.Bool().Draw(t, "round robin"), members, counts)
		}
		var assignments [][]cluster.Partition
		for _, member := range members {
			assignments = append(assignments, member.partitions)
		}
		m := rapid.SampledFrom(members).Draw(t, "member")
		if outdated(sticky, m.topics, m.partitions, assignments, counts) {
			t.Fatal("a fresh assignment is outdated")
		}
		for _, p := range m.partitions {
			if fewer := slices.DeleteFunc(slices.Clone(m.topics), func(topic string) bool { return topic == p.Topic }); !outdated(sticky, fewer, m.partitions, assignments, counts) {
				t.Fatalf("the member keeps %s of a topic that it has dropped", p)
			}
		}
		for topic, count := range counts {
			if !sticky && count > len(members) && !slices.Contains(m.topics, topic) && !outdated(sticky, append(slices.Clone(m.topics), topic), m.partitions, assignments, counts) {
				t.Fatalf("the member gets no share of %s, which it has added", topic)
			}
		}
		counts[m.topics[0]]++
		if !outdated(sticky, m.topics, m.partitions, assignments, counts) {
			t.Fatal("an added partition has no reader")
		}
	})
}
