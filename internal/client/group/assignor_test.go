package group

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The first three cases are those in the Javadoc of RangeAssignor and RoundRobinAssignor.
func TestPartitionsAreSharedAsJavaSharesThem(t *testing.T) {
	both := []string{"t0", "t1"}
	for name, test := range map[string]struct {
		roundRobin bool
		members    []*subscriber
		counts     map[string]int
		want       map[string]string
	}{
		"range": {
			members: []*subscriber{{memberID: "C1", topics: both}, {memberID: "C0", topics: both}},
			counts:  map[string]int{"t0": 3, "t1": 3},
			want:    map[string]string{"C0": "[t0:0 t0:1 t1:0 t1:1]", "C1": "[t0:2 t1:2]"},
		},
		"round robin": {
			roundRobin: true,
			members:    []*subscriber{{memberID: "C0", topics: both}, {memberID: "C1", topics: both}},
			counts:     map[string]int{"t0": 3, "t1": 3},
			want:       map[string]string{"C0": "[t0:0 t0:2 t1:1]", "C1": "[t0:1 t1:0 t1:2]"},
		},
		"round robin with unlike subscriptions": {
			roundRobin: true,
			members:    []*subscriber{{memberID: "C0", topics: both[:1]}, {memberID: "C1", topics: both}, {memberID: "C2", topics: []string{"t0", "t1", "t2"}}},
			counts:     map[string]int{"t0": 1, "t1": 2, "t2": 3},
			want:       map[string]string{"C0": "[t0:0]", "C1": "[t1:0]", "C2": "[t1:1 t2:0 t2:1 t2:2]"},
		},
		"static members first, and more members than partitions": {
			members: []*subscriber{{memberID: "a", topics: both}, {memberID: "b", instanceID: "I1", topics: both}, {memberID: "c", instanceID: "I0", topics: both}},
			counts:  map[string]int{"t0": 2, "t1": 0},
			want:    map[string]string{"a": "[]", "b": "[t0:1]", "c": "[t0:0]"},
		},
	} {
		assign(test.roundRobin, test.members, test.counts)
		got := map[string]string{}
		for _, member := range test.members {
			partitions, err := decodeAssignment(encodeAssignment(member.partitions))
			if err != nil {
				t.Fatal(err)
			}
			got[member.memberID] = fmt.Sprint(partitions)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
