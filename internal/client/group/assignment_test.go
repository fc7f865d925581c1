package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

func shareOf(indexes ...int32) (given share) {
	for _, index := range indexes {
		given.partitions = append(given.partitions, cluster.Partition{Topic: "t", Index: index})
	}
	return given
}

func generation(n int32) Identity { return Identity{MemberID: "m", Generation: n} }

// incrementally returns a membership in generation 1 with t:0 and t:1, which the test updates in a protocol's place.
func incrementally(t *testing.T, timeout time.Duration) (*membership, *Assignment) {
	s := newMembership(Config{Incremental: true, RebalanceTimeout: timeout}, true, generation(1), shareOf(0, 1))
	t.Cleanup(s.lose)
	return s, s.assign()
}

var secondPartition = Entries{{Topic: "t", Index: 1}: {}}

func TestAPartitionThatComesBackIsGainedOnlyAfterItsRelease(t *testing.T) {
	s, a := incrementally(t, time.Hour)
	expect := func(change, owned string) {
		t.Helper()
		if got, _ := a.takeChange(); fmt.Sprint(got) != change || fmt.Sprint(s.owned()) != owned {
			t.Fatalf("the change is %v with %v owned, want %s with %s", got, s.owned(), change, owned)
		}
	}
	s.update(generation(2), shareOf(0, 2))
	expect("{[t:1] [t:2]}", "[t:0 t:1 t:2]")
	s.update(generation(3), shareOf(0, 1))
	expect("{[t:2] []}", "[t:0 t:1 t:2]")
	a.Release(cluster.Partition{Topic: "t", Index: 1})
	a.Release(cluster.Partition{Topic: "t", Index: 2})
	expect("{[] [t:1]}", "[t:0 t:1]")
}

func TestACommitThatIsOutrunIsRepeatedOnlyWhileThePartitionIsHeld(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*membership, *Assignment)
		refusal   kafka.Error
		want      []int32
	}{
		"it stays":             {func(*membership, *Assignment) {}, kafka.IllegalGeneration, []int32{1, 2}},
		"a stale epoch":        {func(*membership, *Assignment) {}, staleMemberEpoch, []int32{1, 2}},
		"it is still to go":    {func(s *membership, _ *Assignment) { s.update(generation(2), shareOf(0)) }, kafka.RebalanceInProgress, []int32{1, 2}},
		"it is released":       {func(_ *membership, a *Assignment) { a.Release(cluster.Partition{Topic: "t", Index: 1}) }, kafka.IllegalGeneration, []int32{1}},
		"it is assigned anew":  {func(s *membership, _ *Assignment) { s.assign() }, kafka.IllegalGeneration, []int32{1}},
		"the member is lost":   {func(s *membership, _ *Assignment) { s.lose() }, kafka.IllegalGeneration, []int32{1}},
		"the member is no one": {func(*membership, *Assignment) {}, kafka.UnknownMemberId, []int32{1}},
	} {
		s, a := incrementally(t, time.Hour)
		var tried []int32
		err := a.Commit(t.Context(), secondPartition, func(who Identity) error {
			if tried = append(tried, who.Generation); len(tried) > 1 {
				return nil
			}
			s.update(generation(2), shareOf(0, 1))
			test.meanwhile(s, a)
			return CommitError(who, wire.Code(int16(test.refusal)))
		})
		if !slices.Equal(tried, test.want) || errors.Is(err, fault.ErrRebalanced) != (len(tried) == 1) {
			t.Errorf("%s: tried in generations %v, want %v; the result is %v", name, tried, test.want, err)
		}
	}
}

func TestAMemberThatNeverReleasesAPartitionIsLost(t *testing.T) {
	s, a := incrementally(t, time.Millisecond)
	s.update(generation(2), shareOf(0))
	ctx, cancel := context.WithTimeout(a.Lost, time.Minute)
	defer cancel()
	<-ctx.Done()
	if a.Lost.Err() == nil {
		t.Fatal("the membership goes on")
	}
}
