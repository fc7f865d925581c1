package check

import (
	"fmt"
	"testing"

	"kafka-adapter/internal/test/chaos/message"
)

func TestAudited(t *testing.T) {
	entry := func(n int, outcome, topic string) Record {
		return Record{Account: &Account{ID: fmt.Sprint(base + message.ID(n)), From: fmt.Sprint("in:0-", n), Outcome: outcome, Outputs: []Written{{topic, 1}}}}
	}
	good, bad := entry(0, "mapped", "out"), entry(1, "set aside", "failed")
	outlets := map[string]Outlet{"mapped": {Name: "out", Records: records(0)}, "set aside": {Name: "failed", Records: records(1)}}
	for name, c := range map[string]struct {
		audit []Record
		want  counts
	}{
		"one for each":  {[]Record{good, bad}, counts{}},
		"one missing":   {[]Record{good}, counts{Lost: 1}},
		"one twice":     {[]Record{good, bad, good}, counts{Duplicated: 1}},
		"wrong outcome": {[]Record{good, entry(1, "mapped", "out")}, counts{Misreported: 1}},
		"no record":     {[]Record{good, bad, {}}, counts{Garbled: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := Findings{}
			f.Audited(NewSharedTopic(records(0, 1), nil), "in", c.audit, outlets)
			expect(t, f, c.want)
		})
	}
}
