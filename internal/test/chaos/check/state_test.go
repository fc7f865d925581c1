package check

import (
	"maps"
	"slices"
	"testing"

	"kafka-adapter/internal/test/chaos/message"
)

func TestAStatefulRunIsJudged(t *testing.T) {
	const bad = 998 // and 999 is the same order
	records := func(ids ...message.ID) (all []Record) {
		for i, id := range ids {
			all = append(all, Record{ID: id, Number: int64(i + 1)})
		}
		return all
	}
	fed := records(10, 11, 12, bad, 999, 499)
	for name, c := range map[string]struct {
		written, failed []Record
		want            []Kind
	}{
		"right":                       {records(11, 12, 999), records(bad, 499), nil},
		"a bad copy is passed over":   {records(10, 12, 999), records(499), nil},
		"a resent order comes twice":  {records(10, 11, 12, 999), records(499), []Kind{Duplicated}},
		"a bad message counts as one": {records(10, 12), records(bad, 499), []Kind{Lost}},
		"a bad message is lost":       {records(10, 12, 999), nil, []Kind{Lost}},
		"a sound one is set aside":    {records(10, 999), records(12, 499), []Kind{Misrouted}},
		"a gap":                       {append(records(10, 12), Record{ID: 999, Number: 4}), records(499), []Kind{Misnumbered}},
		"a repeat":                    {append(records(10, 12), Record{ID: 999, Number: 2}), records(499), []Kind{Misnumbered}},
	} {
		f := Findings{}
		f.OncePerOrder(NewSharedTopic(fed, fed), c.written, c.failed)
		f.Numbered(c.written)
		if got := slices.Sorted(maps.Keys(f)); !slices.Equal(got, c.want) {
			t.Errorf("%s: found\n%vwant %v", name, f, c.want)
		}
	}
}
