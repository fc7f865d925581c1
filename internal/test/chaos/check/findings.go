// Package check compares what the product said and did with what Kafka holds.
// It knows neither the product nor a broker.
package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafka-adapter/internal/test/chaos/message"
)

// Kind is a promise that was broken.
type Kind string

// The kinds of finding.
const (
	Lost        Kind = "lost"
	Denied      Kind = "present though reported as not stored"
	Duplicated  Kind = "duplicated"
	Reordered   Kind = "out of order"
	Misplaced   Kind = "in a partition that is not its key's"
	Torn        Kind = "torn transactions"
	AbortedRead Kind = "read from an aborted transaction"
	Skipped     Kind = "never read"
	Misrouted   Kind = "in the wrong one of output and error topic"
	Misnumbered Kind = "gaps or repeats in the numbers"
	Miscounted  Kind = "totals that disagree with the orders"
	Misfiled    Kind = "files that are not in the one right folder"
	Incomplete  Kind = "files that are incomplete, too long, left hidden or named twice"
	Garbled     Kind = "garbled or invented"
	Misreported Kind = "audit records that disagree with what happened"
	Stuck       Kind = "stuck"
	Exited      Kind = "unexpected exits"
)

const maxExamples = 3

// Finding is every case of one kind.
type Finding struct {
	Count    int64
	Examples []string
}

// Findings holds what is wrong with one workload.
type Findings map[Kind]Finding

// Add notes count cases, and keeps the description if it is among the first.
func (f Findings) Add(kind Kind, count int64, format string, args ...any) {
	finding := f[kind]
	finding.Count += count
	if len(finding.Examples) < maxExamples {
		finding.Examples = append(finding.Examples, fmt.Sprintf(format, args...))
	}
	f[kind] = finding
}

func (f Findings) String() string {
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(&text, "  %d %s\n", f[kind].Count, kind)
		for _, example := range f[kind].Examples {
			fmt.Fprintf(&text, "      %s\n", example)
		}
	}
	return text.String()
}

// Record is a message in a topic. Lists of them have each partition in the order of its offsets.
type Record struct {
	ID        message.ID
	Partition int32
	Offset    int64
	// Number is that of its message.NumberHeader, or 0.
	Number int64
	// Stray is set if the key does not belong in this partition, at any size that the topic has had.
	Stray bool
	// Account is nil unless it is an audit record.
	Account *Account
}

func (f Findings) placement(r Record) {
	if r.Stray {
		f.Add(Misplaced, 1, "%v", r)
	}
}

func (r Record) String() string {
	return fmt.Sprintf("message %d (partition %d, offset %d)", r.ID, r.Partition, r.Offset)
}
