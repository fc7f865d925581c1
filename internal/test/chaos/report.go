package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/judge"
)

// tally is how much a workload did.
type tally struct {
	messages             int64
	underFaults          int64 // of those, the ones that were done before the faults ended
	committedUnderFaults judge.Offsets
	exits                int
	fenced               int // of the exits
	remark               string
}

func (r *run) report() error {
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nworkload\tmessages\tunder faults\n")
	lanes := []string{faults.BrokerLane, faults.TopicLane}
	if r.server != nil {
		lanes = append(lanes, faults.DatabaseLane)
	}
	for _, w := range r.workloads {
		lanes = append(lanes, w.name)
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", w.name, w.tally.messages, w.tally.underFaults, w.tally.remark)
	}
	for _, w := range r.workloads {
		if w.tally.fenced > 0 {
			fmt.Fprintf(table, "The static member of %s exited %d times after a late request had fenced it.\n", w.name, w.tally.fenced)
		}
	}
	if r.input != nil {
		fmt.Fprintf(table, "The input also holds %d aborted messages.\n", r.input.Aborted())
	}
	r.tabulate(table, "fault", lanes, func(f faults.Fault) string { return f.Kind })
	r.tabulate(table, "aimed at", lanes, func(f faults.Fault) string { return f.Request })
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	if r.reportFindings() {
		return fmt.Errorf("%w, in %d faults with -seed %d", errFindings, r.schedule.Total(), r.seed)
	}
	r.say("nothing found in %d faults with -seed %d", r.schedule.Total(), r.seed)
	return nil
}

// tabulate counts faults in a column for each lane, and in the rows that row names.
func (r *run) tabulate(table *tabwriter.Writer, heading string, lanes []string, row func(faults.Fault) string) {
	counts := map[string]map[string]int{}
	for fault, count := range r.schedule.Counts() {
		if counts[row(fault)] == nil {
			counts[row(fault)] = map[string]int{}
		}
		counts[row(fault)][fault.Lane] += count
	}
	delete(counts, "")
	fmt.Fprintf(table, "\n%s\t%s\tall\n", heading, strings.Join(lanes, "\t"))
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(table, "%s\t", name)
		all := 0
		for _, lane := range lanes {
			if count := counts[name][lane]; count > 0 {
				all += count
				fmt.Fprint(table, count)
			}
			fmt.Fprint(table, "\t")
		}
		fmt.Fprintln(table, all)
	}
}

func (r *run) reportFindings() (found bool) {
	for _, w := range r.workloads {
		if len(w.findings) > 0 {
			found = true
			fmt.Fprintf(r.out, "FOUND in %s:\n%v", w.name, w.findings)
		}
	}
	return found
}
