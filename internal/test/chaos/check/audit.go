package check

import (
	"fmt"
	"slices"
	"strconv"

	"kafka-adapter/internal/test/chaos/message"
)

// Account is what an audit record says.
type Account struct {
	Map, ID, From, Outcome string
	Outputs                []Written
}

// Written is a place that an Account names.
type Written struct {
	Name    string
	Records int
}

// Audited checks that each message of the input topic has one audit record, which names its
// place and the outlet that holds it. The outlets go by the outcome that they stand for.
func (f Findings) Audited(in *SharedTopic, topic string, audit []Record, outlets map[string]Outlet) {
	outcomes := map[message.ID]string{}
	for outcome, outlet := range outlets {
		for _, r := range outlet.Records {
			outcomes[r.ID] = outcome
		}
	}
	seen := make([]bool, len(in.Committed))
	for _, r := range audit {
		if r.Account == nil {
			f.Add(Garbled, 1, "%v is no audit record", r)
			continue
		}
		number, _ := strconv.ParseUint(r.Account.ID, 10, 64) // 0 is in no input
		place, ok := f.locate(in, message.ID(number))
		if !ok {
			continue
		}
		if seen[place] {
			f.Add(Duplicated, 1, "the audit record %v", *r.Account)
			continue
		}
		seen[place] = true
		input := in.Committed[place]
		from, outcome := fmt.Sprintf("%s:%d-%d", topic, input.Partition, input.Offset), outcomes[input.ID]
		if r.Account.From != from || r.Account.Outcome != outcome || !slices.Equal(r.Account.Outputs, []Written{{outlets[outcome].Name, 1}}) {
			f.Add(Misreported, 1, "%v, where %s is %q", *r.Account, from, outcome)
		}
	}
	for place, r := range in.Committed {
		if !seen[place] {
			f.Add(Lost, 1, "the audit record of input %v", r)
		}
	}
}
