package faults

import (
	"slices"
	"testing"
)

func deal(seed uint64, lane string) (hand []int) {
	next := deck((&Schedule{Seed: seed}).random(lane), []int{0, 1, 2, 3, 4, 5, 6, 7})
	for range 24 {
		hand = append(hand, next())
	}
	return hand
}

func TestSeedAndLaneFixTheOrder(t *testing.T) {
	hand := deal(1, "put")
	if again := deal(1, "put"); !slices.Equal(hand, again) {
		t.Errorf("one seed dealt %v and %v", hand, again)
	}
	if slices.Equal(hand, deal(2, "put")) || slices.Equal(hand, deal(1, "get")) {
		t.Errorf("another seed or lane also deals %v", hand)
	}
}

func TestEveryFaultComesBeforeAnyComesAgain(t *testing.T) {
	for round := range slices.Chunk(deal(3, "launch"), 8) {
		if distinct := slices.Compact(slices.Sorted(slices.Values(round))); len(distinct) != len(round) {
			t.Errorf("a round of %v", round)
		}
	}
}
